/* PCI addresses, in the forms that the driver reads and writes. Device and function are always 0 here. */
#ifndef GPX_SIM_PCI_H
#define GPX_SIM_PCI_H

#include <stdbool.h>

typedef struct pci_address {
    unsigned domain, bus;
} pci_address;

void pci_format(pci_address address, char *text, int size);
/* Reads domain:bus:device.function, where the domain or the function may be left out. */
bool pci_matches(pci_address address, const char *text);

#endif
