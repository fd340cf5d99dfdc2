/* The made-up PCI address of each device, in the forms that the driver reads and writes. Only the bus is not 0. */
#ifndef GPX_SIM_PCI_H
#define GPX_SIM_PCI_H

#include <stdbool.h>

int pci_bus(int device);
void pci_format(int device, char *text, int size);
/* Reads domain:bus:device.function, where the domain or the function may be left out. */
bool pci_matches(int device, const char *text);

#endif
