/* A stand-in for libnvidia-ml.so.1, with the two devices of the stand-in driver. The second cannot tell its
 * power. Each time that it is asked for that, it makes the file that STAND_IN_NVML_ASKED names. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct pci {
    char short_id[16];
    unsigned domain, bus, device, product, subsystem;
    char id[32];
};

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 2;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *device)
{
    *device = index + 1;
    return 0;
}

int nvmlDeviceGetPciInfo_v3(long device, struct pci *pci)
{
    *pci = (struct pci){.bus = 0x39 + (unsigned)device};
    return 0;
}

int nvmlDeviceGetUtilizationRates(long device, unsigned percent[2])
{
    percent[0] = 40 + (unsigned)device;
    percent[1] = 7;
    return 0;
}

int nvmlDeviceGetMemoryInfo(long device, unsigned long long bytes[3])
{
    bytes[0] = 1 << 30;
    bytes[2] = (unsigned long long)device << 20;
    bytes[1] = bytes[0] - bytes[2];
    return 0;
}

int nvmlDeviceGetPowerUsage(long device, unsigned *milliwatts)
{
    const char *asked = getenv("STAND_IN_NVML_ASKED");
    if (asked && device == 2)
        close(creat(asked, 0600));
    *milliwatts = 71500;
    return device == 1 ? 0 : 3;
}
