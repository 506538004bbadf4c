fn main() {
    sayso_executor::run_if_internal();
}
