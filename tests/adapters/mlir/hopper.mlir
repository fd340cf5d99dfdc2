// GPU operations that need compute capability 9.0.

!tiles = !nvgpu.tensormap.descriptor<tensor = memref<8x16xf32, 3>, swizzle = none, l2promo = none, oob = zero,
                                     interleave = none>

module attributes {gpu.container_module} {
  gpu.module @clusters {
    gpu.func @note_cluster(%out: memref<8xi32>) kernel {
      %block = gpu.block_id x
      %cluster = gpu.cluster_id x
      %value = arith.index_cast %cluster : index to i32
      memref.store %value, %out[%block] : memref<8xi32>
      gpu.return
    }
  }

  // Eight blocks in clusters of two each write their cluster's number. They ask for 64 KiB of shared memory.
  func.func @number_clusters(%out: memref<8xi32>) attributes {llvm.emit_c_interface} {
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %eight = arith.constant 8 : index
    %shared = arith.constant 65536 : i32
    %t0 = gpu.wait async
    %numbers, %t1 = gpu.alloc async [%t0] () : memref<8xi32>
    %t2 = gpu.launch_func async [%t1] @clusters::@note_cluster clusters in (%two, %one, %one)
        blocks in (%eight, %one, %one) threads in (%one, %one, %one) dynamic_shared_memory_size %shared
        args(%numbers : memref<8xi32>)
    %t3 = gpu.memcpy async [%t2] %out, %numbers : memref<8xi32>, memref<8xi32>
    %t4 = gpu.dealloc async [%t3] %numbers : memref<8xi32>
    gpu.wait [%t4]
    return
  }

  // Returns the device address of a descriptor for 8x16 tiles of the matrix.
  func.func @describe_tiles(%matrix: memref<64x128xf32>) -> !llvm.ptr attributes {llvm.emit_c_interface} {
    %rows = arith.constant 8 : index
    %columns = arith.constant 16 : index
    %unranked = memref.cast %matrix : memref<64x128xf32> to memref<*xf32>
    %map = nvgpu.tma.create.descriptor %unranked box[%rows, %columns] : memref<*xf32> -> !tiles
    %address = builtin.unrealized_conversion_cast %map : !tiles to !llvm.ptr
    return %address : !llvm.ptr
  }
}
