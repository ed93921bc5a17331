// Vector arithmetic with ViennaCL, a library that is all headers.
#define VIENNACL_WITH_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <viennacl/vector.hpp>

int main()
{
    viennacl::vector<float> x = viennacl::scalar_vector<float>(64, 1); // site: fill
    for (int i = 0; i < 3; i++)
        x += x;         // site: add
    float first = x[0]; // site: read
    return first != 8;
}
