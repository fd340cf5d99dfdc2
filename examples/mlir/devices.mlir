// Doubles bytes on whichever GPUs the caller names. The program is plain MLIR: libgpx comes in at link time.

func.func @double_on(%device: i32, %data: memref<?xi8>) attributes {llvm.emit_c_interface} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %threads = arith.constant 256 : index
  %length = memref.dim %data, %zero : memref<?xi8>
  %whole_blocks = arith.divui %length, %threads : index
  %blocks = arith.addi %whole_blocks, %one : index

  gpu.set_default_device %device
  %copy = gpu.alloc (%length) : memref<?xi8>
  gpu.memcpy %copy, %data : memref<?xi8>, memref<?xi8>
  gpu.launch blocks(%block, %by, %bz) in (%grid_x = %blocks, %grid_y = %one, %grid_z = %one)
             threads(%thread, %ty, %tz) in (%block_x = %threads, %block_y = %one, %block_z = %one) {
    %first = arith.muli %block, %block_x : index
    %i = arith.addi %first, %thread : index
    %inside = arith.cmpi ult, %i, %length : index
    scf.if %inside {
      %byte = memref.load %copy[%i] : memref<?xi8>
      %twice = arith.addi %byte, %byte : i8
      memref.store %twice, %copy[%i] : memref<?xi8>
    }
    gpu.terminator
  }
  gpu.memcpy %data, %copy : memref<?xi8>, memref<?xi8>
  gpu.dealloc %copy : memref<?xi8>
  return
}

// For a thread of its own. Doubles the bytes 0, 1, 2... and returns what became of 21, so `length` is at least 22.
func.func @per_thread(%device: i32, %length: index) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %data = memref.alloc(%length) : memref<?xi8>
  scf.for %i = %zero to %length step %one {
    %byte = arith.index_cast %i : index to i8
    memref.store %byte, %data[%i] : memref<?xi8>
  }
  func.call @double_on(%device, %data) : (i32, memref<?xi8>) -> ()

  %place = arith.constant 21 : index
  %doubled = memref.load %data[%place] : memref<?xi8>
  memref.dealloc %data : memref<?xi8>
  %result = arith.extui %doubled : i8 to i32
  return %result : i32
}

// One thread that moves from one GPU to another. Returns 84.
func.func @in_turn(%first: i32, %second: i32, %length: index) -> i32 {
  %here = func.call @per_thread(%first, %length) : (i32, index) -> i32
  %there = func.call @per_thread(%second, %length) : (i32, index) -> i32
  %sum = arith.addi %here, %there : i32
  return %sum : i32
}

// An entry point for mlir-runner.
func.func @on_first_two() -> i32 {
  %first = arith.constant 0 : i32
  %second = arith.constant 1 : i32
  %length = arith.constant 512 : index
  %sum = func.call @in_turn(%first, %second, %length) : (i32, i32, index) -> i32
  return %sum : i32
}
