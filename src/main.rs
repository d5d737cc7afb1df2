mod allocator;

fn main() -> std::process::ExitCode {
    allocator::configure_malloc();
    alike::main()
}
