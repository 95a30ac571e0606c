//! The one quick test here: the installed tree works after a move.

use crate::support::{Succeed, assert_says, examples_in, kept, user_command};
use std::process::Command;

#[test]
#[ignore = "needs installed-sdk"]
fn a_moved_tree_builds_and_runs_the_example() {
    let sdk = coprthr_tests::prefix();
    let tree = kept("moved to café");
    let _ = std::fs::remove_dir_all(&tree);
    std::fs::create_dir_all(kept("")).unwrap();
    Command::new("cp").arg("-a").arg(sdk).arg(&tree).text();
    let script = r#". "$0/share/coprthr/env.sh"
        eval "cc matvec.c $(pkg-config --cflags --libs stdcl) -o matvec"
        export OCL_ICD_VENDORS=$COPRTHR_PATH/lib/libcoprthr_opencl.so COPRTHR_CACHE_MB=0
        command -v clcc; ldd matvec; ./matvec
        rm "$COPRTHR_PATH/bin/clcc1"; ! ./matvec"#;
    let said = user_command("bash")
        .current_dir(examples_in(&tree))
        .args(["-ec", script])
        .arg(&tree)
        .said();
    let inside = ["bin/clcc\n", "lib/libstdcl.so.2", "bin/clcc1 is missing"]
        .map(|file| tree.join(file).display().to_string());
    assert_says(
        &said.replace("/pkgconfig/../../lib", ""),
        &["platform coprthr", "1024 of 1024", &inside[0], &inside[1], &inside[2]],
    );
    std::fs::remove_dir_all(tree).unwrap();
}
