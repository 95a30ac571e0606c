//! What the server's package does as it comes and goes: it makes the service's account, restarts
//! the service after an upgrade, and stops it before removal. It never enables it.

const ACCOUNT: &str = include_str!("../../../packaging/service/account.sh");
const POSTINST: &str = include_str!("../../../packaging/deb/server/postinst");

pub const FOR_FREEBSD: &str =
    r#"[ -n "$PKG_UPGRADE" ] || service clrpcd onestop >/dev/null 2>&1 || true"#;

/// Each maintainer script by name.
pub fn for_deb() -> [(&'static str, String); 3] {
    [
        ("postinst", POSTINST.replace("@account@", body(ACCOUNT))),
        ("postrm", include_str!("../../../packaging/deb/server/postrm").into()),
        ("prerm", include_str!("../../../packaging/deb/server/prerm").into()),
    ]
}

/// `%pre`, `%preun` and `%postun`.
pub fn for_rpm() -> [&'static str; 3] {
    let preun = include_str!("../../../packaging/rpm/preun.sh");
    [ACCOUNT, preun, include_str!("../../../packaging/rpm/postun.sh")].map(body)
}

fn body(script: &str) -> &str {
    script.trim_start_matches("# shellcheck shell=sh\n")
}
