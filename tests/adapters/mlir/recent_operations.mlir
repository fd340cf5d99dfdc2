// GPU operations that LLVM 16 lacks.

// Memory that both the host and a kernel use directly: 1 from a fill, 40 from the host and 1 from the kernel make 42.
func.func @host_shared(%device: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seed = arith.constant 1 : i16
  %forty = arith.constant 40 : i16
  gpu.set_default_device %device
  %shared = gpu.alloc host_shared () : memref<2xi16>
  %t0 = gpu.wait async
  %t1 = gpu.memset async [%t0] %shared, %seed : memref<2xi16>, i16
  gpu.wait [%t1]

  %filled = memref.load %shared[%zero] : memref<2xi16>
  %sum = arith.addi %filled, %forty : i16
  memref.store %sum, %shared[%zero] : memref<2xi16>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
             threads(%tx, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {
    %first = memref.load %shared[%tx] : memref<2xi16>
    %second = memref.load %shared[%sx] : memref<2xi16>
    %both = arith.addi %first, %second : i16
    memref.store %both, %shared[%tx] : memref<2xi16>
    gpu.terminator
  }
  %total = memref.load %shared[%zero] : memref<2xi16>
  %t2 = gpu.wait async
  %t3 = gpu.dealloc async [%t2] %shared : memref<2xi16>
  gpu.wait [%t3]
  %result = arith.extui %total : i16 to i32
  return %result : i32
}

func.func @unregister(%out: memref<2x64xi32>) attributes {llvm.emit_c_interface} {
  %unranked = memref.cast %out : memref<2x64xi32> to memref<*xi32>
  gpu.host_unregister %unranked : memref<*xi32>
  return
}
