/* Modules from CUDA C. */
#include "support/support.h"

#include <unistd.h>

static const char answer_source[] = "extern \"C\" __global__ void answer(unsigned *to) { *to = ANSWER; }";

static gpx_module *module_of_source(const char *source, const char *const *options) {
    test_need_nvrtc();
    gpx_module *module;
    assert_ok(gpx_module_from_source(source, options, &module));
    return module;
}

static unsigned answer_on(int index, gpx_module *module) {
    test_rig rig = {test_device(index), test_stream(test_device(index)), module};
    void *memory = test_device_memory(rig.stream, sizeof(unsigned));
    assert_ok(test_launch(&rig, "answer", (void *[]){&memory}));
    unsigned answer = test_download_word(rig.stream, memory);
    assert_ok(gpx_free(rig.stream, memory));
    gpx_stream_release(rig.stream);
    return answer;
}

/* Its answer is in a header beside it, so that rewriting the header shows whether it is compiled again. */
static gpx_module *module_with_header(const test_path *folder) {
    test_need_nvrtc();
    char source[256];
    snprintf(source, sizeof source, "#include \"answer.h\"\n%s", answer_source);
    test_path path = test_write_text(folder, "answer.cu", source);
    gpx_module *module;
    assert_ok(gpx_module_from_file(path.text, &module));
    return module;
}

TEST(source_and_its_options_are_copied) {
    char source[sizeof answer_source], option[] = "-DANSWER=42";
    const char *options[] = {"--use_fast_math", option, NULL};
    gpx_module *module = module_of_source(memcpy(source, answer_source, sizeof source), options);
    explicit_bzero(source, sizeof source);
    explicit_bzero(option, sizeof option);
    explicit_bzero(options, sizeof options);
    assert_int_equal(answer_on(0, module), 42);
    gpx_module_release(module);
}

TEST(an_architecture_in_the_options_is_obeyed) {
    gpx_module *module = module_of_source(answer_source, TEST_LIST("-DANSWER=__CUDA_ARCH__", "-arch=compute_75"));
    assert_int_equal(answer_on(0, module), 750);
    gpx_module_release(module);
}

TEST(the_toolkits_headers_are_found_also_through_a_link_to_nvrtc) {
    if (access("/usr/local/cuda/include/cuda_fp16.h", R_OK) != 0)
        test_skip("the CUDA toolkit's headers");
    TEST_IN_CHILD(0);
    test_path folder = test_make_folder(), link = test_path_in(&folder, "libnvrtc.so");
    assert_int_equal(symlink("/usr/local/cuda/lib64/libnvrtc.so", link.text), 0);
    assert_int_equal(setenv("GPX_NVRTC", link.text, 1), 0);
    char source[512];
    snprintf(source, sizeof source, "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n%s", answer_source);
    gpx_module *module = module_of_source(source, TEST_LIST("-DANSWER=10*sizeof(__half)+sizeof(cuda::std::int64_t)"));
    assert_int_equal(answer_on(0, module), 28);
    gpx_module_release(module);
    test_remove_folder(&folder);
}

TEST(an_error_in_the_source_shows_at_each_use_with_the_compilers_log) {
    gpx_module *module = module_of_source(answer_source, NULL);
    for (int use = 0; use < 2; use++) {
        assert_fails(gpx_module_load(module, test_device(0)), GPX_ERROR_COMPILE, "\"ANSWER\" is undefined");
        assert_int_equal(gpx_last_driver_error(), 0);
    }
    gpx_module_release(module);
}

TEST(an_unknown_option_is_named) {
    gpx_module *module = module_of_source(answer_source, TEST_LIST("--go-faster"));
    assert_fails(gpx_module_load(module, test_device(0)), GPX_ERROR_COMPILE, "--go-faster");
    gpx_module_release(module);
}

TEST(a_very_long_log_keeps_its_start) {
    char source[16 * KIB] = "", *end = source;
    for (int i = 0; end + 256 < source + sizeof source; i++)
        end += sprintf(end, "__device__ int variable_%d = mistake_%d_%0100d;\n", i, i, 0);
    gpx_module *module = module_of_source(source, NULL);
    assert_fails(gpx_module_load(module, test_device(0)), GPX_ERROR_COMPILE, "mistake_0_");
    gpx_module_release(module);
}

TEST(a_failed_compilation_is_tried_again) {
    test_path folder = test_make_folder();
    gpx_module *module = module_with_header(&folder);
    assert_fails(gpx_module_load(module, test_device(0)), GPX_ERROR_COMPILE, "answer.h");
    assert_message("answer.cu");
    test_write_text(&folder, "answer.h", "#define ANSWER 1");
    assert_int_equal(answer_on(0, module), 1);
    gpx_module_release(module);
    test_remove_folder(&folder);
}

TEST(includes_are_found_after_the_working_folder_has_changed) {
    test_need_nvrtc();
    test_need_simulator();
    TEST_IN_CHILD(0);
    test_path folder = test_make_folder();
    gpx_module *module = module_with_header(&folder);
    gpx_module_release(module);
    test_write_text(&folder, "answer.h", "#define ANSWER 2");
    assert_int_equal(chdir(folder.text), 0);
    assert_ok(gpx_module_from_file("answer.cu", &module));
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(answer_on(0, module), 2);
    gpx_module_release(module);
    test_remove_folder(&folder);
}

TEST(source_is_compiled_once_for_each_architecture) {
    const gpx_sim *sim = test_need_simulator();
    TEST_IN_CHILD(0);
    sim->set_capability(2, 8, 6);
    sim->set_capability(3, 8, 6);
    test_path folder = test_make_folder();
    gpx_module *module = module_with_header(&folder);
    test_write_text(&folder, "answer.h", "#define ANSWER (10000 + __CUDA_ARCH__)");
    assert_int_equal(answer_on(0, module), 10900);
    test_write_text(&folder, "answer.h", "#define ANSWER (20000 + __CUDA_ARCH__)");
    assert_int_equal(answer_on(2, module), 20860);
    test_remove_folder(&folder);
    test_release_devices();
    assert_int_equal(answer_on(1, module), 10900);
    assert_int_equal(answer_on(3, module), 20860);
    gpx_module_release(module);
}

static void answer_at_once(int thread, void *module) {
    assert_int_equal(answer_on(thread % test_device_count(), module), 9);
}

TEST(threads_may_race_to_compile_for_several_devices) {
    gpx_module *module = module_of_source(answer_source, TEST_LIST("-DANSWER=9"));
    for (int i = 0; i < test_device_count(); i++)
        test_device(i);
    test_race(8, answer_at_once, module);
    gpx_module_release(module);
}
