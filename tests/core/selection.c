/* Choosing devices by index, UUID and PCI bus id, as people type them. */
#include "support/support.h"

#include <ctype.h>

enum { ROOM = GPX_SIM_MAX_DEVICES };

typedef struct text {
    char is[256];
} text;

__attribute__((format(printf, 1, 2))) static text spell(const char *format, ...) {
    text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.is, sizeof result.is, format, arguments);
    va_end(arguments);
    return result;
}

static text recase(const char *original, int (*change)(int)) {
    text result = spell("%s", original);
    for (char *letter = result.is; *letter; letter++)
        *letter = (char)change((unsigned char)*letter);
    return result;
}

/* `expected` has a digit for each device. The list is tried as an argument, and as GPX_DEVICES. */
static void assert_selects(const char *list, const char *expected) {
    for (int from_variable = 0; from_variable < 2; from_variable++) {
        int indices[ROOM], count;
        setenv("GPX_DEVICES", from_variable ? list : "not looked at", 1);
        gpx_status status = gpx_device_select(from_variable ? NULL : list, indices, ROOM, &count);
        unsetenv("GPX_DEVICES");
        assert_ok(status);
        char digits[ROOM + 1] = "";
        for (int i = 0; i < count; i++)
            digits[i] = (char)('0' + indices[i]);
        if (strcmp(digits, expected) != 0)
            test_fail("\"%s\" selects %s, not %s", list, digits, expected);
    }
}

static void assert_finds(const char *name, int expected) {
    int index;
    assert_ok(gpx_device_find(name, &index));
    assert_int_equal(index, expected);
    assert_selects(name, spell("%d", expected).is);
}

static void assert_refuses(const char *list, gpx_status expected, const char *culprit) {
    int indices[ROOM], count = -1;
    assert_fails(gpx_device_select(list, indices, ROOM, &count), expected, culprit);
    assert_int_equal(count, 0);

    setenv("GPX_DEVICES", list, 1);
    gpx_status status = gpx_device_select(NULL, indices, ROOM, &count);
    unsetenv("GPX_DEVICES");
    assert_fails(status, expected, culprit);
    assert_message("GPX_DEVICES");
}

static void assert_finds_nothing(const char *name) {
    int index = 0;
    assert_fails(gpx_device_find(name, &index), GPX_ERROR_NOT_FOUND, name);
    assert_int_equal(index, -1);
    assert_refuses(name, GPX_ERROR_NOT_FOUND, name);
}

TEST(a_device_is_found_by_its_uuid_in_either_letter_case) {
    for (int i = 0; i < test_device_count(); i++) {
        gpx_device_info info = test_query(i);
        const char *bare = info.uuid + strlen("GPU-");
        assert_finds(info.uuid, i);
        assert_finds(recase(info.uuid, toupper).is, i);
        assert_finds(recase(info.uuid, tolower).is, i);
        assert_finds(bare, i);
        assert_finds(spell("MIG-%s", bare).is, i);
    }
}

TEST(a_device_is_found_by_its_pci_bus_id_as_nvidia_smi_and_lspci_print_it) {
    for (int i = 0; i < test_device_count(); i++) {
        gpx_device_info info = test_query(i);
        assert_finds(recase(info.pci_bus_id, tolower).is, i);
        assert_finds(recase(info.pci_bus_id, toupper).is, i);
        assert_finds(spell("0000%s", info.pci_bus_id).is, i);
        if (strncmp(info.pci_bus_id, "0000:", strlen("0000:")) == 0)
            assert_finds(info.pci_bus_id + strlen("0000:"), i);
    }
}

TEST(the_start_of_a_uuid_is_enough_only_if_one_device_has_it) {
    test_need_simulator();
    gpx_device_info first = test_query(0), last = test_query(3);
    assert_finds(spell("%.6s", last.uuid).is, 3);
    assert_finds(spell("%.20s", last.uuid).is, 3);
    assert_finds(spell("mig-%.8s", last.uuid + strlen("GPU-")).is, 3);
    assert_int_equal(first.uuid[4], last.uuid[4]);
    assert_finds_nothing(spell("%.5s", last.uuid).is);
}

TEST(an_unknown_name_is_an_error_and_never_stands_for_device_0) {
    gpx_device_info info = test_query(0);
    assert_finds_nothing("GPU-00000000-0000-0000-0000-000000000000");
    assert_finds_nothing("ffff:ff:1f.7");
    assert_finds_nothing("GPU-");
    assert_finds_nothing("H100");
    assert_finds_nothing(spell("%s0", info.uuid).is);
    assert_finds_nothing(spell("%sx", info.pci_bus_id).is);
    assert_finds_nothing(spell("1%s", info.pci_bus_id).is);
    assert_status(gpx_device_find("", &(int){0}), GPX_ERROR_NOT_FOUND);
}

TEST(a_blank_or_unset_list_selects_every_device) {
    int indices[ROOM], count;
    assert_ok(gpx_device_select(NULL, indices, ROOM, &count));
    assert_int_equal(count, test_device_count());
    char all[ROOM + 1] = "";
    for (int i = 0; i < count; i++) {
        assert_int_equal(indices[i], i);
        all[i] = (char)('0' + i);
    }
    assert_selects("", all);
    assert_selects(" \t\r\n", all);
}

TEST(a_list_keeps_its_order_however_it_is_spaced) {
    assert_selects(" 0\n", "0");
    test_need_devices(4);
    const char *const lists[] = {"3,0,2",  "3, 0, 2",   "3 0 2",   " 3 ,0 , 2 ", "3\t0\t2",
                                 "3,0,2,", "3,0,2\r\n", "3\n0\n2", "03,00,02"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_selects(lists[i], "302");
}

TEST(a_list_may_mix_indices_uuids_and_pci_bus_ids) {
    test_need_devices(4);
    gpx_device_info one = test_query(1), three = test_query(3);
    assert_selects(spell("%s, 2 %s", three.uuid, one.pci_bus_id).is, "321");
}

TEST(an_entry_that_is_not_understood_is_quoted_and_never_half_read) {
    const char *const entries[] = {"0-1",   "0;1", "0.5",        "0x1", "-1",       "cuda:0",
                                   "\"0\"", "[0]", "4294967296", "0%n", "0\u00a01", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_refuses(entries[i], GPX_ERROR_NOT_FOUND, entries[i]);
    assert_refuses("0,77", GPX_ERROR_NOT_FOUND, "77");
}

TEST(a_device_that_is_named_twice_is_refused) {
    gpx_device_info info = test_query(0);
    assert_refuses("0,0", GPX_ERROR_INVALID, "twice");
    assert_refuses(spell("%s 0", info.uuid).is, GPX_ERROR_INVALID, "twice");
}

TEST(a_selection_stays_within_its_capacity) {
    int indices[3] = {-7, -7, -7}, count;
    assert_status(gpx_device_select("0", indices, 0, &count), GPX_ERROR_INVALID);
    assert_status(gpx_device_select("0", indices, -1, &count), GPX_ERROR_INVALID);
    assert_int_equal(indices[0], -7);
    test_need_devices(3);
    assert_status(gpx_device_select("0,1,2", indices, 2, &count), GPX_ERROR_INVALID);
    assert_status(gpx_device_select(NULL, indices, 2, &count), GPX_ERROR_INVALID);
    assert_ok(gpx_device_select("2,1", indices, 2, &count));
    assert_int_equal(indices[2], -7);
}

TEST(a_very_long_entry_is_refused) {
    char *list = memset(test_zeros(MIB + 1), 'a', MIB);
    int indices[ROOM], count;
    assert_status(gpx_device_select(list, indices, ROOM, &count), GPX_ERROR_NOT_FOUND);
    assert_status(gpx_device_find(list, &count), GPX_ERROR_NOT_FOUND);
    free(list);
}
