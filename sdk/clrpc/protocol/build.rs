//! Generates the messages and the service from the .proto file, without `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["clrpc_v1.proto"], ["proto"])?;
    tonic_prost_build::configure()
        .build_transport(false)
        .generate_default_stubs(true)
        .bytes(".coprthr.clrpc.v1.Write.data")
        .bytes(".coprthr.clrpc.v1.Progress.data")
        .boxed(".coprthr.clrpc.v1.View.image")
        .compile_fds(files)?;
    Ok(())
}
