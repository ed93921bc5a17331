/* The types that CUDA's interoperability headers take from EGL, for machines that lack its headers. */
typedef int EGLint;
