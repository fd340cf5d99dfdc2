#include "device/selection.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define SEPARATORS "," SPACES
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { LONGEST_NAME = 63, PREFIX_LENGTH = sizeof "GPU-" - 1, UUID_LENGTH = 36 };

typedef struct name {
    char text[LONGEST_NAME + 1];
} name;

typedef struct pci_address {
    unsigned long domain, bus, device, function;
    bool has_domain;
} pci_address;

static bool read_hex(const char **text, unsigned long *value) {
    size_t digits = strspn(*text, HEX_DIGITS);
    *value = strtoul(*text, NULL, 16);
    *text += digits;
    return digits > 0;
}

static bool skip(const char **text, char expected) {
    if (**text != expected)
        return false;
    ++*text;
    return true;
}

/* [domain:]bus:device[.function], as lspci, nvidia-smi and the driver each print it. */
static bool read_pci_address(const char *text, pci_address *address) {
    *address = (pci_address){.has_domain = strchr(text, ':') != strrchr(text, ':')};
    if (address->has_domain && !(read_hex(&text, &address->domain) && skip(&text, ':')))
        return false;
    if (!(read_hex(&text, &address->bus) && skip(&text, ':') && read_hex(&text, &address->device)))
        return false;
    return (!skip(&text, '.') || read_hex(&text, &address->function)) && *text == '\0';
}

static bool has_pci_address(const gpx_device_info *device, const char *text) {
    pci_address wanted, own;
    return read_pci_address(text, &wanted) && read_pci_address(device->pci_bus_id, &own) &&
           (!wanted.has_domain || wanted.domain == own.domain) && wanted.bus == own.bus &&
           wanted.device == own.device && wanted.function == own.function;
}

static bool has_uuid(const gpx_device_info *device, const char *text) {
    bool prefixed = strncasecmp(text, "GPU-", PREFIX_LENGTH) == 0 || strncasecmp(text, "MIG-", PREFIX_LENGTH) == 0;
    const char *digits = prefixed ? text + PREFIX_LENGTH : text;
    size_t length = strlen(digits);
    return (prefixed ? length > 0 : length == UUID_LENGTH) &&
           strncasecmp(digits, device->uuid + PREFIX_LENGTH, length) == 0;
}

static gpx_status find(const gpx_catalogue *catalogue, const char *text, int *index) {
    int found = -1;
    for (int i = 0; i < catalogue->count; i++) {
        if (!has_uuid(&catalogue->devices[i], text) && !has_pci_address(&catalogue->devices[i], text))
            continue;
        if (found >= 0)
            return GPX_FAIL(GPX_ERROR_NOT_FOUND, "\"%s\" is ambiguous: it fits devices %d and %d", text, found, i);
        found = i;
    }
    if (found < 0)
        return GPX_FAIL(GPX_ERROR_NOT_FOUND, "no device has the UUID or PCI bus id \"%s\": gpx-info lists them", text);
    *index = found;
    return GPX_OK;
}

static gpx_status copy_name(const char *text, size_t length, name *copy) {
    if (length > LONGEST_NAME)
        return GPX_FAIL(GPX_ERROR_NOT_FOUND, "\"%.*s...\" is too long to name a device", LONGEST_NAME, text);
    *copy = (name){0};
    memcpy(copy->text, text, length);
    return GPX_OK;
}

gpx_status gpx_catalogue_find(const gpx_catalogue *catalogue, const char *text, int *index) {
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    name trimmed;
    GPX_TRY(copy_name(text, length, &trimmed));
    return find(catalogue, trimmed.text, index);
}

static gpx_status resolve(const gpx_catalogue *catalogue, const char *text, int *index) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end != '\0')
        return find(catalogue, text, index);
    if (number < 0 || number >= catalogue->count)
        return GPX_FAIL(GPX_ERROR_NOT_FOUND, "there is no device %s: the driver shows %d, numbered from 0", text,
                        catalogue->count);
    *index = (int)number;
    return GPX_OK;
}

static gpx_status append(int index, int *indices, int capacity, int *count) {
    for (int i = 0; i < *count; i++)
        if (indices[i] == index)
            return GPX_FAIL(GPX_ERROR_INVALID, "device %d is named twice", index);
    if (*count >= capacity)
        return GPX_FAIL(GPX_ERROR_INVALID, "more devices are selected than the capacity of %d", capacity);
    indices[(*count)++] = index;
    return GPX_OK;
}

bool gpx_selection_is_blank(const char *list) {
    return !list || list[strspn(list, SPACES)] == '\0';
}

gpx_status gpx_catalogue_select(const gpx_catalogue *catalogue, const char *list, int *indices, int capacity,
                                int *count) {
    int selected = 0;
    if (gpx_selection_is_blank(list)) {
        for (int index = 0; index < catalogue->count; index++)
            GPX_TRY(append(index, indices, capacity, &selected));
    } else {
        for (list += strspn(list, SEPARATORS); *list; list += strspn(list, SEPARATORS)) {
            size_t length = strcspn(list, SEPARATORS);
            name entry;
            int index;
            GPX_TRY(copy_name(list, length, &entry));
            GPX_TRY(resolve(catalogue, entry.text, &index));
            GPX_TRY(append(index, indices, capacity, &selected));
            list += length;
        }
        if (selected == 0)
            return GPX_FAIL(GPX_ERROR_INVALID, "the list has commas but names no device");
    }
    *count = selected;
    return GPX_OK;
}
