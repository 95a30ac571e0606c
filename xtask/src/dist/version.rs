//! The SDK's version in the spelling of each format, so that a candidate sorts before its release.

use anyhow::{Context, Result, ensure};
use cargo_metadata::semver;
use std::fmt;

/// A release comes after all its candidates.
const RELEASE_RANK: u64 = 99;
const MSI_LIMITS: [u64; 3] = [255, 255, 65535];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    numbers: [u64; 3],
    candidate: Option<u64>,
}

impl Version {
    /// Reads `2.0.0` or `2.0.0-rc.1`.
    pub fn parse(text: &str) -> Result<Self> {
        let version =
            semver::Version::parse(text).with_context(|| format!("`{text}` is not a version"))?;
        let numbers = [version.major, version.minor, version.patch];
        ensure!(
            numbers.iter().zip(MSI_LIMITS).all(|(number, limit)| *number <= limit),
            "an MSI's version goes up to 255.255.65535, so it cannot be `{text}`"
        );
        let candidate = version.pre.strip_prefix("rc.").and_then(|number| number.parse().ok());
        let candidate = candidate.filter(|number| (1..RELEASE_RANK).contains(number));
        ensure!(
            version.build.is_empty() && version.pre.is_empty() == candidate.is_none(),
            "`{text}` cannot be packaged: only -rc.1 to -rc.98 may follow the three numbers"
        );
        Ok(Self { numbers, candidate })
    }

    /// Without the candidate.
    pub fn release(&self) -> String {
        self.numbers.map(|number| number.to_string()).join(".")
    }

    /// For deb and rpm.
    pub fn with_tilde(&self) -> String {
        self.with_candidate("~rc.")
    }

    /// For the wheel and conda.
    pub fn for_python(&self) -> String {
        self.with_candidate("rc")
    }

    pub fn for_freebsd(&self) -> String {
        self.with_candidate(".r")
    }

    /// Text that sorts as versions do, for the MSI, whose own version has three numbers only.
    pub fn rank(&self) -> String {
        let [major, minor, patch] = self.numbers;
        format!("{major:03}.{minor:03}.{patch:05}.{:02}", self.candidate.unwrap_or(RELEASE_RANK))
    }

    fn with_candidate(&self, mark: &str) -> String {
        self.release() + &self.candidate.map(|number| format!("{mark}{number}")).unwrap_or_default()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.with_candidate("-rc."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn candidates_sort_before_their_release_and_after_the_last() {
        let ascending = ["2.0.0-rc.2", "2.0.0-rc.10", "2.0.0", "2.0.1-rc.1", "2.0.1", "2.1.0-rc.1"];
        let versions = ascending.map(|text| Version::parse(text).unwrap());
        for pair in versions.windows(2) {
            assert!(pair[0].rank() < pair[1].rank());
            assert!(
                rpm_version::Evr::parse(&pair[0].with_tilde())
                    < rpm_version::Evr::parse(&pair[1].with_tilde())
            );
        }
        assert_eq!(versions.each_ref().map(Version::to_string), ascending);
        assert_eq!(versions[0].for_freebsd(), "2.0.0.r2");
    }

    #[test]
    fn versions_that_would_sort_wrongly_are_refused() {
        for text in ["2.0", "2.0.0-beta.1", "2.0.0-rc.99", "2.0.0-rc.0", "2.0.0+local", "2.0.65536"]
        {
            assert!(Version::parse(text).is_err(), "{text}");
        }
    }
}
