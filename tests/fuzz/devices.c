/* Lists of devices, as in GPX_DEVICES, against a reading of one word at a time. */
#include "fuzz.h"

#include "device/selection.h"

#include <ctype.h>
#include <string.h>

enum { DEVICES = 4, LONGEST_WORD = 63, UNTOUCHED = -7 };

/* Two UUIDs start alike, and two addresses differ only in their domain. */
static gpx_device_info devices[DEVICES] = {
    {.uuid = "GPU-a05b6770-782d-7369-6d2d-636172642d00", .pci_bus_id = "0000:1a:00.0"},
    {.uuid = "GPU-a05b6770-782d-7369-6d2d-636172642d01", .pci_bus_id = "0000:3B:00.0"},
    {.uuid = "GPU-12345678-0000-1111-2222-333344445555", .pci_bus_id = "0001:3b:00.0"},
    {.uuid = "GPU-ffffffff-ffff-ffff-ffff-ffffffffffff", .pci_bus_id = "0000:db:1f.7"},
};
static const gpx_catalogue catalogue = {devices, DEVICES};

typedef struct selection {
    bool is_accepted;
    int count;
    int indices[DEVICES + 1];
} selection;

static selection select_devices(const char *list, int capacity) {
    selection chosen = {0};
    chosen.indices[capacity] = UNTOUCHED;
    gpx_status status = gpx_catalogue_select(&catalogue, list, chosen.indices, capacity, &chosen.count);
    EXPECT(chosen.indices[capacity] == UNTOUCHED);
    chosen.is_accepted = status == GPX_OK;
    if (!chosen.is_accepted)
        EXPECT((status == GPX_ERROR_INVALID || status == GPX_ERROR_NOT_FOUND) && *gpx_last_error() && !chosen.count);
    return chosen;
}

static bool is_same(selection one, selection other) {
    return one.is_accepted == other.is_accepted && one.count == other.count &&
           memcmp(one.indices, other.indices, (size_t)one.count * sizeof(int)) == 0;
}

/* In lower case, and with no zeros at the start of a field, so that equal addresses are equal strings. */
static void write_plain_address(const char *text, char *plain) {
    for (bool starts_field = true; *text; text++) {
        if (starts_field && text[0] == '0' && isxdigit((unsigned char)text[1]))
            continue;
        *plain++ = (char)tolower((unsigned char)*text);
        starts_field = *text == ':' || *text == '.';
    }
    *plain = '\0';
}

static bool is_address_of(const char *word, const gpx_device_info *device) {
    char wanted[LONGEST_WORD + sizeof ".0"], own[sizeof device->pci_bus_id];
    write_plain_address(word, wanted);
    write_plain_address(device->pci_bus_id, own);
    if (!strchr(wanted, '.'))
        memcpy(wanted + strlen(wanted), ".0", sizeof ".0");
    return strcmp(wanted, own) == 0 || strcmp(wanted, strchr(own, ':') + 1) == 0;
}

static bool is_uuid_of(const char *word, const gpx_device_info *device) {
    const char *digits = device->uuid + 4;
    if (strncasecmp(word, "GPU-", 4) == 0 || strncasecmp(word, "MIG-", 4) == 0)
        return word[4] && strncasecmp(word + 4, digits, strlen(word + 4)) == 0;
    return strcasecmp(word, digits) == 0;
}

/* -1 unless the word names exactly one. */
static int device_named(const char *word) {
    if (strlen(word) > LONGEST_WORD)
        return -1;
    char *end;
    long number = strtol(word, &end, 10);
    if (!*end)
        return number >= 0 && number < DEVICES ? (int)number : -1;
    int found = -1, fits = 0, index = -1;
    for (int i = 0; i < DEVICES; i++) {
        if (is_address_of(word, &devices[i]) || is_uuid_of(word, &devices[i])) {
            found = i;
            fits++;
        }
    }
    EXPECT(gpx_catalogue_find(&catalogue, word, &index) == (fits == 1 ? GPX_OK : GPX_ERROR_NOT_FOUND));
    EXPECT(index == (fits == 1 ? found : -1));
    return index;
}

static selection right_selection(char *list) {
    static const char separators[] = ", \t\r\n";
    if (list[strspn(list, separators + 1)] == '\0')
        return (selection){true, DEVICES, {0, 1, 2, 3}};
    selection right = {0};
    bool named[DEVICES] = {false};
    for (char *rest, *word = strtok_r(list, separators, &rest); word; word = strtok_r(NULL, separators, &rest)) {
        int index = device_named(word);
        if (index < 0 || named[index])
            return (selection){0};
        named[index] = right.is_accepted = true;
        right.indices[right.count++] = index;
    }
    return right;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *list = strndup((const char *)data, size);
    EXPECT(list);
    selection chosen = select_devices(list, DEVICES);
    if (chosen.is_accepted)
        EXPECT(!select_devices(list, chosen.count - 1).is_accepted);
    int index;
    if (gpx_catalogue_find(&catalogue, list, &index) == GPX_OK)
        EXPECT(is_same(chosen, (selection){true, 1, {index}}));
    EXPECT(is_same(chosen, right_selection(list)));
    free(list);
    return 0;
}
