#include "common/pci.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pci_format(pci_address address, char *text, int size) {
    snprintf(text, (size_t)size, "%04X:%02X:00.0", address.domain, address.bus);
}

bool pci_matches(pci_address address, const char *text) {
    char *end;
    unsigned long domain = 0, bus = strtoul(text, &end, 16);
    if (*end == ':' && strchr(end + 1, ':')) {
        domain = bus;
        bus = strtoul(end + 1, &end, 16);
    }
    if (*end != ':' || strtoul(end + 1, &end, 16) != 0)
        return false;
    return domain == address.domain && bus == address.bus && (!*end || strcmp(end, ".0") == 0);
}
