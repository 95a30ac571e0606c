//! A release's bill of materials, in CycloneDX 1.5. Its graph leads from the SDK to each target's
//! build, and from there to the crates, Rust's standard library and any compiler that is carried.

use super::licences::{self, Crate, Graph};
use super::version::Version;
use super::{Artifact, LICENCE, date};
use crate::stage::Entry;
use anyhow::Result;
use coprthr_support::llvm::BASE_HEADER;
use cyclonedx_bom::models::component::Classification;
use cyclonedx_bom::models::dependency::{Dependencies, Dependency};
use cyclonedx_bom::models::license::{License, LicenseChoice, Licenses};
use cyclonedx_bom::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};

const SDK: &str = "coprthr";

/// What was built for one target.
pub struct Built {
    pub target: String,
    pub crates: Graph,
    pub packages: Vec<Artifact>,
}

/// The clang and LLVM in a package.
#[derive(Clone, Debug, Serialize)]
pub struct Compiler {
    pub version: String,
    /// The packages that it was made from, if it was fetched.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub name: String,
    pub version: String,
    pub licence: String,
}

impl Compiler {
    pub fn among(entries: &[Entry]) -> Option<Self> {
        let find = |name| entries.iter().find(|entry| entry.path.ends_with(name));
        let version = find(BASE_HEADER)?.path.iter().rev().nth(2)?.to_string_lossy().into();
        let list = String::from_utf8_lossy(find("licenses/README").map_or(&[], Entry::bytes));
        Some(Self { version, origins: list.split("\n\n").filter_map(Origin::parse).collect() })
    }
}

impl Origin {
    /// Reads a paragraph of the list that `fetch` leaves among the compiler's licences.
    fn parse(paragraph: &str) -> Option<Self> {
        let mut words = paragraph.split(' ').map(String::from);
        let licence = paragraph.lines().find_map(|line| line.strip_prefix("  licence: "))?.into();
        Some(Self { name: words.next()?, version: words.next()?, licence })
    }
}

/// The same inputs give the same bytes.
pub fn json(version: &Version, time: u64, rust: &str, builds: &[Built]) -> Result<Vec<u8>> {
    let mut bill = Bill::default();
    let version = version.to_string();
    for built in builds {
        let build = format!("{SDK}-{}", built.target);
        bill.add(SDK, library(&build, &build, &version, Some(LICENCE))?);
        bill.add(&build, library("rust-std", "rust-std", rust, Some("MIT OR Apache-2.0"))?);
        bill.add_crates(&build, &built.crates)?;
        for package in &built.packages {
            let Some(compiler) = &package.compiler else { continue };
            bill.add_compiler(&build, &package.file, compiler)?;
        }
    }
    let sdk = library(SDK, SDK, &version, Some(LICENCE))?;
    let timestamp = DateTime::try_from(date(time, "%Y-%m-%dT%H:%M:%SZ")?)?;
    let mut bom = bill.finish(Metadata {
        timestamp: Some(timestamp),
        component: Some(sdk),
        ..Metadata::default()
    });
    let digest = Sha256::digest(written(bom.clone())?);
    bom.serial_number =
        Some(uuid::Builder::from_custom_bytes(digest[..16].try_into()?).into_uuid().into());
    written(bom)
}

#[derive(Default)]
struct Bill {
    components: BTreeMap<String, Component>,
    edges: BTreeMap<String, BTreeSet<String>>,
}

impl Bill {
    fn add(&mut self, user: &str, component: Component) {
        let reference = component.bom_ref.clone().unwrap_or_default();
        self.edges.entry(user.into()).or_default().insert(reference.clone());
        self.edges.entry(reference.clone()).or_default();
        self.components.insert(reference, component);
    }

    fn add_crates(&mut self, build: &str, graph: &Graph) -> Result<()> {
        let reference = |(name, version): &Crate| format!("{name}@{version}");
        for package in &graph.packages {
            let krate = licences::key(package);
            let (name, version) = &krate;
            let mut component =
                library(&reference(&krate), name, version, package.license.as_deref())?;
            if package.source.is_some() {
                component.purl = Some(Purl::new("cargo", name, version)?);
            }
            for (user, _) in graph.edges.iter().filter(|(_, used)| used.contains(&krate)) {
                self.add(&user.as_ref().map_or(build.into(), reference), component.clone());
            }
        }
        Ok(())
    }

    fn add_compiler(&mut self, build: &str, file: &str, compiler: &Compiler) -> Result<()> {
        let package = Component::new(Classification::File, file, "", Some(file.into()));
        self.add(build, Component { version: None, ..package });
        let llvm = format!("llvm@{}", compiler.version);
        let licence = Some("Apache-2.0 WITH LLVM-exception");
        self.add(file, library(&llvm, "llvm-project", &compiler.version, licence)?);
        for Origin { name, version, licence } in &compiler.origins {
            let mut origin = library(&format!("conda:{name}@{version}"), name, version, None)?;
            // conda-forge's licences need not be SPDX's expressions.
            let named = LicenseChoice::License(License::named_license(licence));
            let choice =
                SpdxExpression::parse_lax(licence.clone()).map_or(named, LicenseChoice::Expression);
            origin.licenses = Some(Licenses(vec![choice]));
            origin.purl = Some(Purl::new("conda", name, version)?);
            self.add(&llvm, origin);
        }
        Ok(())
    }

    fn finish(self, metadata: Metadata) -> Bom {
        let dependency = |(dependency_ref, used): (String, BTreeSet<String>)| Dependency {
            dependency_ref,
            dependencies: used.into_iter().collect(),
            provides: Vec::new(),
        };
        Bom {
            serial_number: None,
            metadata: Some(metadata),
            components: Some(Components(self.components.into_values().collect())),
            dependencies: Some(Dependencies(self.edges.into_iter().map(dependency).collect())),
            ..Bom::default()
        }
    }
}

fn library(reference: &str, name: &str, version: &str, licence: Option<&str>) -> Result<Component> {
    let mut component =
        Component::new(Classification::Library, name, version, Some(reference.into()));
    let expression = licence.map(|text| SpdxExpression::parse_lax(text.into())).transpose()?;
    component.licenses = expression.map(|one| Licenses(vec![LicenseChoice::Expression(one)]));
    Ok(component)
}

fn written(bom: Bom) -> Result<Vec<u8>> {
    let mut json = Vec::new();
    bom.output_as_json(&mut json, SpecVersion::V1_5)?;
    Ok(json)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::component::Package;
    use crate::configure::Request;
    use crate::dist::Format;
    use crate::stage::Role;

    fn built() -> Built {
        let (plan, _) = Request::new("default", Vec::new()).plan().unwrap();
        let list = "These.\n\nzstd 1.5.7 h1_2\n  licence: BSD-3-Clause\n  sha256: 00\n";
        let carried = [
            (format!("/x/lib/clang/20/include/{BASE_HEADER}"), ""),
            ("/x/licenses/README".into(), list),
        ];
        let entries = carried
            .map(|(path, text)| Entry::file(path.into(), text, Package::Compiler, Role::Data));
        let package = Artifact {
            file: "a.tar.gz".into(),
            format: Format::Tar,
            target: plan.target.rust_triple(),
            bytes: 0,
            sha256: String::new(),
            needs: Vec::new(),
            compiler: Compiler::among(&entries),
        };
        let crates = Graph::of(&plan, &[]).unwrap();
        Built { target: "here".into(), crates, packages: vec![package] }
    }

    #[test]
    fn the_bill_is_valid_repeatable_and_leads_to_every_component() {
        let (version, builds) = (Version::parse("2.1.0-rc.1").unwrap(), [built()]);
        let write = |rust| json(&version, 7, rust, &builds).unwrap();
        let read = |json: Vec<u8>| {
            Bom::parse_from_json_with_version(&json[..], SpecVersion::V1_5).unwrap()
        };
        assert_eq!(write("1.95.0"), write("1.95.0"));
        let bom = read(write("1.95.0"));
        let verdict = bom.validate_version(SpecVersion::V1_5);
        assert!(verdict.passed(), "{verdict:?}");
        assert_ne!(bom.serial_number, read(write("1.96.0")).serial_number);

        let edges = bom.dependencies.unwrap().0;
        let used_by = |name: &str| {
            let edge = edges.iter().find(|edge| edge.dependency_ref == name);
            edge.expect(name).dependencies.clone()
        };
        assert_eq!(used_by("a.tar.gz"), ["llvm@20"]);
        assert_eq!(used_by("llvm@20"), ["conda:zstd@1.5.7"]);
        assert!(used_by("coprthr-here").contains(&"rust-std".into()));
        let loader = used_by(concat!("coprthr-libocl@", env!("CARGO_PKG_VERSION")));
        assert!(loader.iter().any(|name| name.starts_with("coprthr-opencl-loader@")));
        let (mut reached, mut due) = (BTreeSet::new(), used_by(SDK));
        while let Some(name) = due.pop() {
            if reached.insert(name.clone()) {
                due.extend(used_by(&name));
            }
        }
        let components = bom.components.unwrap().0;
        assert_eq!(reached, components.iter().map(|one| one.bom_ref.clone().unwrap()).collect());
        assert_eq!(components.len(), builds[0].crates.packages.len() + 5);
        let is_libc = |purl: &Purl| purl.to_string().starts_with("pkg:cargo/libc@");
        assert!(components.iter().any(|one| one.purl.as_ref().is_some_and(is_libc)));
    }
}
