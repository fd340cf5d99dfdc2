/* .ptx and .cu files as editors save them. Each works, or its message names the cause. */
#include "support/support.h"

#include <sys/stat.h>
#include <unistd.h>

#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct saving {
    const char *name, *start, *line_end, *end;
} saving;

typedef struct sample {
    const char *file, *extension;
} sample;

static const sample ptx = {"kernels/basic.ptx", "ptx"}, cuda = {"kernels/basic.cu", "cu"};

/* Loads and runs the file, and gives the first failure. */
static gpx_status try_file(const test_path *path) {
    gpx_module *module;
    gpx_status status = gpx_module_from_file(path->text, &module);
    if (status == GPX_OK)
        status = gpx_module_load(module, test_device(0));
    if (status == GPX_OK) {
        gpx_stream *stream = test_stream(test_device(0));
        test_assert_computes(stream, module);
        gpx_stream_release(stream);
    }
    gpx_module_release(module);
    return status;
}

static gpx_status try_bytes(const sample *kind, const void *bytes, size_t size) {
    char name[32];
    snprintf(name, sizeof name, "saved.%s", kind->extension);
    test_path folder = test_make_folder(), path = test_write_file(&folder, name, bytes, size);
    gpx_status status = try_file(&path);
    test_remove_folder(&folder);
    return status;
}

static gpx_status try_saving(const sample *kind, saving how) {
    char *text = test_read_file(kind->file, NULL), *saved, *rest = text;
    size_t size;
    FILE *output = open_memstream(&saved, &size);
    assert_non_null(output);
    *strrchr(text, '\n') = '\0';
    fputs(how.start, output);
    for (char *line; (line = strsep(&rest, "\n"));)
        fprintf(output, "%s%s", line, rest ? how.line_end : how.end);
    fclose(output);
    gpx_status status = try_bytes(kind, saved, size);
    free(saved);
    free(text);
    return status;
}

static void assert_usual_savings_work(const sample *kind) {
    static const saving usual[] = {
        {"Windows line ends", "", "\r\n", "\r\n"},
        {"a byte order mark", "\xef\xbb\xbf", "\r\n", "\r\n"},
        {"mixed line ends", "// from Windows\r\n\r\n", "\n", "\r\n"},
        {"no last line end", "", "\n", ""},
        {"a comment with no line end", "", "\n", "\n// the end"},
        {"spaces and blank lines", "\n  \n", " \t\n", "\n\n  \n\n"},
        {"a licence on top", "/* Licence:\n * no .version is warranted. */\n", "\n", "\n"},
        {"a comment in UTF-8", "// Zo\xc3\xab, 17" NO_BREAK_SPACE "\xc2\xb5m \xe2\x9c\x85\n", "\n", "\n"},
        {"a comment in Latin-1", "/* Zo\xeb */\n", "\n", "\n"},
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (try_saving(kind, usual[i]) != GPX_OK)
            test_fail("a .%s file with %s: %s", kind->extension, usual[i].name, gpx_last_error());
}

static void assert_unusable_savings_are_explained(const sample *kind) {
    assert_fails(try_saving(kind, (saving){.start = "", "\r", "\r"}), GPX_ERROR_IMAGE, "CR");
    assert_fails(try_bytes(kind, "", 0), GPX_ERROR_IMAGE, "empty");
    assert_message("saved.");

    size_t size;
    char *text = test_read_file(kind->file, &size);
    uint16_t *wide = test_zeros((size + 1) * sizeof *wide);
    wide[0] = 0xfeff;
    for (size_t i = 0; i < size; i++)
        wide[i + 1] = (unsigned char)text[i];
    assert_fails(try_bytes(kind, wide, (size + 1) * sizeof *wide), GPX_ERROR_IMAGE, "UTF-16");
    assert_fails(try_bytes(kind, wide + 1, size * sizeof *wide), GPX_ERROR_IMAGE, "UTF-16");
    text[size / 2] = '\0';
    assert_fails(try_bytes(kind, text, size), GPX_ERROR_IMAGE, "NUL");
    free(wide);
    free(text);
}

TEST(ptx_works_as_editors_save_it) {
    assert_usual_savings_work(&ptx);
    assert_unusable_savings_are_explained(&ptx);
}

TEST(cuda_c_works_as_editors_save_it) {
    test_need_nvrtc();
    assert_usual_savings_work(&cuda);
    assert_unusable_savings_are_explained(&cuda);
}

TEST(ptx_copied_from_a_web_page_has_its_no_break_spaces_named) {
    static const char *const pages[] = {
        ".version" NO_BREAK_SPACE "8.0\n.target sm_75\n.address_size 64\n",
        ".version 8.0\n.target" NO_BREAK_SPACE "sm_75\n.address_size 64\n",
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        assert_fails(try_bytes(&ptx, pages[i], strlen(pages[i])), GPX_ERROR_IMAGE, "ASCII");
        assert_message(i == 0 ? "line 1" : "line 2");
    }
}

static void assert_works_under_name(const sample *kind, const char *folder_name, const char *file_name) {
    test_path scratch = test_make_folder(), folder = test_path_in(&scratch, folder_name);
    assert_int_equal(mkdir(folder.text, S_IRWXU), 0);
    char *text = test_read_file(kind->file, NULL);
    test_write_text(&folder, "beside.h", text);
    test_path path = test_write_text(&folder, file_name, kind == &cuda ? "#include \"beside.h\"" : text);
    assert_ok(try_file(&path));
    free(text);
    test_remove_folder(&scratch);
}

TEST(ptx_works_under_any_name) {
    assert_works_under_name(&ptx, "My files (copy 2)", "KERNELS.PTX");
    assert_works_under_name(&ptx, "old.cu", "no extension");
    assert_works_under_name(&ptx, "100%s", "kernels.cu.ptx");
}

TEST(cuda_c_finds_the_files_beside_it_under_any_name) {
    test_need_nvrtc();
    assert_works_under_name(&cuda, "My files (copy 2)", "KERNELS.CU");
    assert_works_under_name(&cuda, "\xc3\xa9t\xc3\xa9-\xe6\xa0\xb8", "\xe6\xa0\xb8.cu");
}

TEST(an_image_may_come_through_a_pipe) {
    size_t size;
    char *text = test_read_file(ptx.file, &size);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, size), size);
    close(ends[1]);
    test_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", ends[0]);
    assert_ok(try_file(&path));
    close(ends[0]);
    free(text);
}

TEST(a_file_that_cannot_be_read_is_named_with_the_cause) {
    test_path folder = test_make_folder(), absent = test_path_in(&folder, "100%s.ptx");
    assert_fails(try_file(&absent), GPX_ERROR_NOT_FOUND, absent.text);
    assert_message("no such file");
    assert_fails(try_file(&folder), GPX_ERROR_NOT_FOUND, "directory");

    test_path huge = test_write_text(&folder, "huge.ptx", "");
    assert_int_equal(truncate(huge.text, GIB + 1), 0);
    assert_fails(try_file(&huge), GPX_ERROR_INVALID, "limit");
    test_remove_folder(&folder);
}
