/* The types that CUDA's interoperability headers take from OpenGL, for machines that lack its headers. */
typedef unsigned GLenum;
typedef unsigned GLuint;
