//! Making the credentials, and reading the server's.

use anyhow::{Context, Result, ensure};
use coprthr_clrpc_protocol::credentials::{Credentials, SERVER_NAME};
use coprthr_support::trust::is_planted_by_another_user;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

pub fn make(folder: &Path) -> Result<()> {
    let (server_file, client_file) = (folder.join("server.pem"), folder.join("client.pem"));
    for file in [&server_file, &client_file] {
        ensure!(
            !file.exists(),
            "{} exists; remove it, or name another folder. New credentials lock out old clients",
            file.display()
        );
    }
    let made = rcgen::generate_simple_self_signed([SERVER_NAME.into()])?;
    let credentials = Credentials::new(made.cert.der().to_vec(), made.signing_key.serialize_der())?;
    (DirBuilder::new().recursive(true).mode(0o755).create(folder))
        .with_context(|| format!("cannot make {}", folder.display()))?;
    refuse_another_users(folder).with_context(|| format!("cannot use {}", folder.display()))?;
    write_private(&server_file, &credentials)?;
    // Half a pair would only stand in the way of the next try.
    write_private(&client_file, &credentials.for_clients())
        .inspect_err(|_| drop(std::fs::remove_file(&server_file)))?;
    println!("For the server: clrpcd -a ADDRESS --credentials {server_file:?}");
    println!("For clients:    copy {client_file:?}, and name it as `credentials` in ocl.conf");
    Ok(())
}

pub fn read(file: &Path) -> Result<Credentials> {
    let attempt = || {
        refuse_another_users(file)?;
        let opened = File::open(file)?;
        let credentials = Credentials::read(&opened)?;
        credentials.acceptor()?;
        ensure!(
            opened.metadata()?.mode() & 0o007 == 0,
            "every user can open it; run `chmod o= FILE`"
        );
        Ok(credentials)
    };
    attempt().with_context(|| format!("cannot use {}", file.display()))
}

fn refuse_another_users(path: &Path) -> Result<()> {
    ensure!(
        !is_planted_by_another_user(path, &path.symlink_metadata()?),
        "it belongs to another user, who could choose the token; name one of your own"
    );
    Ok(())
}

fn write_private(file: &Path, credentials: &Credentials) -> Result<()> {
    let write = || {
        let mut opened = File::options().write(true).create_new(true).mode(0o600).open(file)?;
        let written = opened.write_all(credentials.to_pem().as_bytes());
        written.and_then(|()| opened.sync_all()).inspect_err(|_| drop(std::fs::remove_file(file)))
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
