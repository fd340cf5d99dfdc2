/* Enumeration. A view has the GPU's properties, and an identity of its own. */
#include "common/pci.h"
#include "view/view.h"

#include <stdio.h>

CUresult check_view(CUdevice device) {
    CUdevice gpu;
    TRY(real.cuDeviceGet(&gpu, REAL_GPU));
    return device >= 0 && device < views.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult view_cuInit(unsigned flags) {
    return views.device_count ? real.cuInit(flags) : CUDA_ERROR_NO_DEVICE;
}

CUresult view_cuDeviceGetCount(int *count) {
    TRY(real.cuDeviceGetCount(count));
    *count = *count ? views.device_count : 0;
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceGet(CUdevice *device, int ordinal) {
    TRY(check_view(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceGetName(char *name, int size, CUdevice device) {
    char gpu_name[256];
    TRY(check_view(device));
    TRY(real.cuDeviceGetName(gpu_name, sizeof gpu_name, REAL_GPU));
    if (size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)size, "%s (gpx-sim view)", gpu_name);
    return CUDA_SUCCESS;
}

/* The views differ in the first byte, so that short prefixes tell them apart, and none has the GPU's own UUID. */
CUresult view_cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    TRY(check_view(device));
    TRY(real.cuDeviceGetUuid(uuid, REAL_GPU));
    uuid->bytes[0] = (char)(uuid->bytes[0] + device + 1);
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceGetPCIBusId(char *text, int size, CUdevice device) {
    TRY(check_view(device));
    if (size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    pci_format(device, text, size);
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceGetByPCIBusId(CUdevice *device, const char *text) {
    int ordinal = 0;
    while (ordinal < views.device_count && !pci_matches(ordinal, text))
        ordinal++;
    return view_cuDeviceGet(device, ordinal);
}

CUresult view_cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    TRY(check_view(device));
    TRY(real.cuDeviceTotalMem(bytes, REAL_GPU));
    if (views.memory_bytes && views.memory_bytes < *bytes)
        *bytes = views.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    TRY(check_view(device));
    TRY(real.cuDeviceGetAttribute(value, attribute, REAL_GPU));
    if (attribute == DEVICE_ATTRIBUTE_PCI_BUS)
        *value = pci_bus(device);
    else if (attribute == DEVICE_ATTRIBUTE_PCI_DEVICE || attribute == DEVICE_ATTRIBUTE_PCI_DOMAIN)
        *value = 0;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE && is_busy(device))
        *value = COMPUTE_MODE_EXCLUSIVE_PROCESS;
    return CUDA_SUCCESS;
}

CUresult view_cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    TRY(check_view(device));
    TRY(check_view(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}
