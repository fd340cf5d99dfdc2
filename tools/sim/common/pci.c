#include "common/pci.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int pci_bus(int device) {
    return 0x1a + 3 * device;
}

void pci_format(int device, char *text, int size) {
    snprintf(text, (size_t)size, "0000:%02X:00.0", (unsigned)pci_bus(device));
}

bool pci_matches(int device, const char *text) {
    char *end;
    unsigned long domain = 0, bus = strtoul(text, &end, 16);
    if (*end == ':' && strchr(end + 1, ':')) {
        domain = bus;
        bus = strtoul(end + 1, &end, 16);
    }
    if (*end != ':' || strtoul(end + 1, &end, 16) != 0)
        return false;
    return domain == 0 && bus == (unsigned long)pci_bus(device) && (!*end || strcmp(end, ".0") == 0);
}
