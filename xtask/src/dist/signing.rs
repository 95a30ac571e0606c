//! Signs finished packages and repositories' indexes, through the tools that hold the keys.

use super::{Artifact, Format};
use crate::files;
use crate::prerequisite::{GPG, OSSLSIGNCODE, Prerequisite, RPMSIGN};
use crate::problem::{Problem, Problems};
use crate::process::Run;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, Default, clap::Args)]
pub struct Keys {
    /// Sign the rpms, the repositories and SHA256SUMS with this key of gpg's
    #[arg(long, value_name = "ID")]
    gpg_key: Option<String>,
    /// Sign the MSI with the certificate and key in this PKCS #12 file
    #[arg(long, value_name = "FILE")]
    msi_key: Option<PathBuf>,
    /// The file that holds that file's password
    #[arg(long, value_name = "FILE", requires = "msi_key")]
    msi_password: Option<PathBuf>,
    /// The RFC 3161 server that dates the MSI's signature, so that it outlasts the certificate
    #[arg(long, value_name = "URL", requires = "msi_key")]
    msi_timestamp: Option<String>,
}

impl Keys {
    pub fn tools(&self, formats: &[Format]) -> Vec<Prerequisite> {
        let has_gpg_key = self.gpg_key.is_some();
        let osslsigncode = self.msi_key.is_some() && formats.contains(&Format::Msi);
        let tools = [(has_gpg_key, GPG), (has_gpg_key, RPMSIGN), (osslsigncode, OSSLSIGNCODE)];
        tools.into_iter().filter_map(|(is_needed, tool)| is_needed.then_some(tool)).collect()
    }

    /// For before the builds, which take long.
    pub fn check(&self) -> Problems {
        let mut problems = Problems::default();
        if let Some(key) = &self.gpg_key
            && Command::new("gpg").args(["--list-secret-keys", "--", key]).read().is_err()
        {
            let fix = "name one of those in `gpg --list-secret-keys`";
            problems.push(Problem::new(format!("gpg has no secret key `{key}`")).fix(fix));
        }
        for file in self.msi_key.iter().chain(&self.msi_password) {
            if let Err(error) = files::read(file) {
                problems.push(Problem::new(format!("{error:#}")));
            }
        }
        problems
    }

    /// Signs a package in `folder` if there is a key for its format, and brings its record up to date.
    pub fn sign_package(&self, folder: &Path, package: &mut Artifact) -> Result<()> {
        let file = folder.join(&package.file);
        match package.format {
            Format::Rpm => self.sign_rpm(&file)?,
            Format::Msi => self.sign_msi(&file)?,
            _ => return Ok(()),
        }
        package.bytes = file.metadata()?.len().try_into()?;
        package.sha256 = files::sha256_of_file(&file)?;
        Ok(())
    }

    pub fn sign_rpm(&self, file: &Path) -> Result<()> {
        let Some(key) = &self.gpg_key else { return Ok(()) };
        let mut rpmsign = Command::new("rpmsign");
        // Debian's rpm expects a gpg2.
        rpmsign.arg("--define").arg(format!("__gpg {}", which::which("gpg")?.display()));
        rpmsign.arg("--define").arg(format!("_gpg_name {}", key.replace('%', "%%")));
        rpmsign.args(["--digest-algo=sha256", "--addsign"]).arg(file).read().map(drop)
    }

    fn sign_msi(&self, file: &Path) -> Result<()> {
        let Some(key) = &self.msi_key else { return Ok(()) };
        let signed = files::pending(file);
        let mut sign = Command::new("osslsigncode");
        sign.args(["sign", "-h", "sha256", "-n", "coprthr", "-pkcs12"]).arg(key);
        if let Some(password) = &self.msi_password {
            sign.arg("-readpass").arg(password);
        }
        if let Some(server) = &self.msi_timestamp {
            sign.args(["-ts", server]);
        }
        sign.arg("-in").arg(file).arg("-out").arg(&signed).read()?;
        Ok(std::fs::rename(signed, file)?)
    }

    /// Writes `FILE.asc`.
    pub fn sign_beside(&self, file: &Path) -> Result<()> {
        self.gpg("--detach-sign", file, &file.with_added_extension("asc"))
    }

    /// Writes the file's text with a signature around it.
    pub fn sign_inline(&self, file: &Path, signed: &Path) -> Result<()> {
        self.gpg("--clearsign", file, signed)
    }

    pub fn export_public_key(&self, file: &Path) -> Result<()> {
        let Some(key) = &self.gpg_key else { return Ok(()) };
        files::write(file, Command::new("gpg").args(["--armor", "--export", "--", key]).read()?)
    }

    fn gpg(&self, action: &str, file: &Path, output: &Path) -> Result<()> {
        let Some(key) = &self.gpg_key else { return Ok(()) };
        let mut gpg = Command::new("gpg");
        gpg.args(["--armor", "--digest-algo=SHA256", "--local-user", key, "--output", "-", action]);
        files::write(output, gpg.arg(file).read()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs slow-tier"]
    fn a_signed_msi_verifies_with_its_certificate_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let shell = |line: &str| Command::new("sh").current_dir(&folder).args(["-ec", line]).read();
        shell(
            "for name in ours other; do openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name \
                -addext extendedKeyUsage=codeSigning -keyout $name.key -out $name.pem; done
            printf 'two words' >password
            openssl pkcs12 -export -inkey ours.key -in ours.pem -passout file:password -out key.p12",
        )
        .unwrap();
        let empty = std::io::Cursor::new(Vec::new());
        let package = msi::Package::create(msi::PackageType::Installer, empty).unwrap();
        files::write(&path("a.msi"), package.into_inner().unwrap().into_inner()).unwrap();
        let verify = |name| shell(&format!("osslsigncode verify -CAfile {name}.pem -in a.msi"));
        assert!(verify("ours").is_err());

        let (msi_key, msi_password) = (Some(path("key.p12")), Some(path("password")));
        Keys { msi_key, msi_password, ..Keys::default() }.sign_msi(&path("a.msi")).unwrap();
        verify("ours").unwrap();
        assert!(verify("other").is_err());
    }

    #[test]
    fn a_key_that_is_absent_is_named() {
        let keys = Keys { msi_key: Some("/absent/key.p12".into()), ..Keys::default() };
        assert!(keys.check().to_string().contains("/absent/key.p12"));
    }
}
