// The entry point under mlir-runner. It hands the functions that the JIT compiled to the cases in C.

func.func private @run_device_cases((i32, i32, index) -> i32, (i32, index) -> i32)

func.func @main() {
  %in_turn = func.constant @in_turn : (i32, i32, index) -> i32
  %per_thread = func.constant @per_thread : (i32, index) -> i32
  func.call @run_device_cases(%in_turn, %per_thread) : ((i32, i32, index) -> i32, (i32, index) -> i32) -> ()
  return
}
