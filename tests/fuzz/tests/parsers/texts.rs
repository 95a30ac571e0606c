//! What users type: `ocl.conf` and build options.

use coprthr_abi::request::LINE_TABLES_FLAG;
use coprthr_compiler_client::options;
use coprthr_fuzz::Campaign;
use coprthr_opencl_config::{Config, Error};

#[test]
fn ocl_conf() {
    let seeds = [
        "defaults = \"yes\"; # a comment\n",
        "platforms : ( { platform=\"a\"; lib = \"lib\" \"a.so\" }, /* b */ ); // c\r\n\
         icd_dirs = [ \"/é t\\x63\", \"C:\\\\x\" ]; other = (1, -2.5e3, true, { a = [] })",
        "clrpc = { enable = \"yes\"; credentials = \"~/c.pem\";\n\
         servers = {{ url=\"one\" }, { url=\"two:9\" }, { url=\"[::1]:8\" }} };",
    ];
    let words = &[
        "(", ")", "{", "}", "[", "]", "\"", "\\", "\\x", "/*", "*/", "#", "\n", ";", ",", "=", ":",
        " ", "é", "\u{feff}", "\u{a0}", "\0", "a={", "url=\"", "65536", "true",
    ];
    let campaign = Campaign { words, ..Campaign::of(seeds) };
    campaign.run(bolero::check!(), |input| {
        let text = String::from_utf8_lossy(input);
        let is_placed =
            |error: Error| assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line));
        let Ok(config) = Config::parse(&text, is_placed).map_err(is_placed) else { return false };
        // Messages and libclrpc name a server in this way.
        for server in config.servers {
            assert!(!server.host.is_empty() && !server.host.contains(char::is_control));
            let url = server.to_string().replace('\\', r"\\").replace('"', "\\\"");
            let again = format!("clrpc = {{ enable = \"yes\"; servers = {{ url = \"{url}\" }} }}");
            let again = &Config::parse(&again, drop).unwrap().servers[0];
            assert_eq!((&again.host, again.port), (&server.host, server.port));
        }
        true
    });
}

#[test]
fn build_options() {
    let seeds = [
        r#"-D A=1 -DT="unsigned int" -DS=\"text\" -DC='\n' -U C"#,
        r#"-I "my café" -I'd e' -I f\ g -I C:\sdk -w -Werror"#,
        "-cl-std=CL3.0 -x c -O0 -cl-mad-enable -create-library -coprthr-report",
    ];
    let words = &[
        " ", "\"", "'", "\\", "\"\"", " -D", " -I", " -U", " -W", " -x", ",", "@", "\n", "é",
        " -Xclang", " -o",
    ];
    let campaign = Campaign { words, ..Campaign::of(seeds) };
    campaign.run(bolero::check!(), |input| {
        let Ok(parsed) = options::parse(&String::from_utf8_lossy(input)) else { return false };
        let mut flags = parsed.build.clang_flags;
        // -coprthr-report adds this one itself; users cannot type it, and clcc does not store it.
        flags.retain(|flag| !(parsed.report && flag == LINE_TABLES_FLAG));
        // No word may make clang take the next one as its value, or reach another program.
        for flag in &flags {
            let has_value = flag.len() > 2 && matches!(flag.get(..2), Some("-D" | "-U" | "-I"));
            let is_warning = flag == "-w" || (flag.starts_with("-W") && !flag.contains(','));
            assert!(has_value || is_warning || flag.starts_with("-cl-"), "{flag}");
        }
        // clcc stores these flags, and they are parsed again when the program runs.
        let again = options::parse_words(flags.clone()).unwrap();
        assert_eq!(again.build.clang_flags, flags);
        true
    });
}
