//! This machine's `clrpcd`, for clients of other systems.

use crate::support::{Succeed, Tier, user_command};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

pub struct Server {
    process: Child,
    /// Holds the credentials, and an `ocl.conf` that offers this server alone.
    pub folder: PathBuf,
}

impl Server {
    pub fn start(tier: &Tier) -> Self {
        let (clrpcd, folder) = (tier.sdk.join("bin/clrpcd"), tier.scratch.join("server"));
        user_command(&clrpcd).arg("--make-credentials").arg(&folder).text();
        let mut command = user_command(&clrpcd);
        command.args(["-p", "0", "--credentials"]).arg(folder.join("server.pem"));
        command.env("OCL_ICD_VENDORS", tier.sdk.join("lib/libcoprthr_opencl.so"));
        let mut server = Self { process: command.stderr(Stdio::piped()).spawn().unwrap(), folder };
        let mut log =
            BufReader::new(server.process.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let url =
            log.find_map(|line| Some(line.split("address=").nth(1)?.split(' ').next()?.to_owned()));
        let servers = format!("servers = ({{ url = \"{}\" }})", url.unwrap());
        let text =
            format!("clrpc = {{ enable = \"yes\"; credentials = \"client.pem\"; {servers} }}");
        std::fs::write(server.folder.join("ocl.conf"), text).unwrap();
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
