// A 3x3 binomial blur in two stages. Each is a kernel, and the image between them stays on the GPU.
#include <Halide.h>

namespace {

class Blur : public Halide::Generator<Blur> {
  public:
    Input<Buffer<float>> input{"input", 2};
    Output<Buffer<float>> output{"output", 2};

    void generate() {
        Func clamped = Halide::BoundaryConditions::repeat_edge(input);
        across(x, y) = (clamped(x - 1, y) + 2 * clamped(x, y) + clamped(x + 1, y)) / 4;
        output(x, y) = (across(x, y - 1) + 2 * across(x, y) + across(x, y + 1)) / 4;
    }

    void schedule() {
        across.compute_root();
        tile_for_gpu(across);
        tile_for_gpu(output);
    }

  private:
    // A warp reads along a row, and a thread takes four rows. The guards allow images smaller than a tile.
    void tile_for_gpu(Func stage) {
        Var row{"row"}, thread_x{"thread_x"}, thread_y{"thread_y"};
        stage.split(y, y, row, 4, Halide::TailStrategy::GuardWithIf)
            .reorder(row, x, y)
            .unroll(row)
            .gpu_tile(x, y, thread_x, thread_y, 64, 2, Halide::TailStrategy::GuardWithIf);
    }

    Var x{"x"}, y{"y"};
    Func across{"across"};
};

} // namespace

HALIDE_REGISTER_GENERATOR(Blur, blur) // NOLINT(cert-err58-cpp): Halide registers generators in static constructors
