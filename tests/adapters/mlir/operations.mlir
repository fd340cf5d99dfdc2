// GPU operations that every supported LLVM lowers, each in a function that shows whether it worked.

// Fills on one device, copies to another behind an event, and reads both through the second device's stream.
// The first half of `out` gets 7s, and the second 8s.
func.func @across_devices(%first: i32, %second: i32, %out: memref<2x64xi32>) attributes {llvm.emit_c_interface} {
  %one = arith.constant 1 : index
  %length = arith.constant 64 : index
  %seven = arith.constant 7 : i32
  %original = memref.alloc() : memref<64xi32>
  %changed = memref.alloc() : memref<64xi32>

  gpu.set_default_device %first
  %a0 = gpu.wait async
  %here, %a1 = gpu.alloc async [%a0] () : memref<64xi32>
  %a2 = gpu.memset async [%a1] %here, %seven : memref<64xi32>, i32

  gpu.set_default_device %second
  %b0 = gpu.wait async [%a2]
  %there, %b1 = gpu.alloc async [%b0] () : memref<64xi32>
  %b2 = gpu.memcpy async [%b1] %there, %here : memref<64xi32>, memref<64xi32>

  // The launch follows its stream, not the default.
  gpu.set_default_device %first
  %b3 = gpu.launch async [%b2] blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
                               threads(%i, %ty, %tz) in (%sx = %length, %sy = %one, %sz = %one) {
    %step = arith.constant 1 : i32
    %value = memref.load %there[%i] : memref<64xi32>
    %next = arith.addi %value, %step : i32
    memref.store %next, %there[%i] : memref<64xi32>
    gpu.terminator
  }
  %b4 = gpu.memcpy async [%b3] %original, %here : memref<64xi32>, memref<64xi32>
  %b5 = gpu.memcpy async [%b4] %changed, %there : memref<64xi32>, memref<64xi32>
  %b6 = gpu.dealloc async [%b5] %here : memref<64xi32>
  %b7 = gpu.dealloc async [%b6] %there : memref<64xi32>
  gpu.wait [%b7]

  %zero = arith.constant 0 : index
  scf.for %i = %zero to %length step %one {
    %before = memref.load %original[%i] : memref<64xi32>
    memref.store %before, %out[%zero, %i] : memref<2x64xi32>
    %after = memref.load %changed[%i] : memref<64xi32>
    memref.store %after, %out[%one, %i] : memref<2x64xi32>
  }
  memref.dealloc %original : memref<64xi32>
  memref.dealloc %changed : memref<64xi32>
  return
}

// Registers the host's memory with one device as the default, and has another write each element's index in place.
func.func @number_in_place(%first: i32, %second: i32, %out: memref<2x64xi32>) attributes {llvm.emit_c_interface} {
  %one = arith.constant 1 : index
  %rows = arith.constant 2 : index
  %length = arith.constant 64 : index
  gpu.set_default_device %first
  %unranked = memref.cast %out : memref<2x64xi32> to memref<*xi32>
  gpu.host_register %unranked : memref<*xi32>

  gpu.set_default_device %second
  gpu.launch blocks(%row, %by, %bz) in (%gx = %rows, %gy = %one, %gz = %one)
             threads(%i, %ty, %tz) in (%sx = %length, %sy = %one, %sz = %one) {
    %start = arith.muli %row, %sx : index
    %index = arith.addi %start, %i : index
    %value = arith.index_cast %index : index to i32
    memref.store %value, %out[%row, %i] : memref<2x64xi32>
    gpu.terminator
  }
  return
}
