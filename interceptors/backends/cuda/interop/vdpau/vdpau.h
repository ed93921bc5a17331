/* The types that CUDA's interoperability headers take from VDPAU, for machines that lack its headers. */
typedef unsigned VdpDevice;
typedef unsigned VdpOutputSurface;
typedef unsigned VdpVideoSurface;
typedef int VdpGetProcAddress(VdpDevice device, unsigned function_id, void **function);
