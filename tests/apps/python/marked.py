"""Uses all of iprof_markers, and prints what must be the same with and without iprof-c."""
import asyncio
import ctypes
import inspect

import iprof_markers


@iprof_markers.range("call")
def double(number):
    """Its own words."""
    return 2 * number


@iprof_markers.range("generator")
def count():
    yield (yield 1)


@iprof_markers.range("coroutine")
async def wait():
    await asyncio.sleep(0)
    return 3


async def wait_twice():
    return await asyncio.gather(wait(), wait())


with iprof_markers.range("outer é\0"):
    print([double(number) for number in range(3)], double.__name__, double.__doc__)
    iprof_markers.mark("instant")
try:
    with iprof_markers.range("fails"):
        raise KeyError
except KeyError:
    print("raised")
counter = count()
print(next(counter), counter.send(7), list(counter), inspect.isgeneratorfunction(count), asyncio.run(wait_twice()))
try:
    iprof_markers.range(double)
except TypeError as error:
    print(error)

query = ctypes.CDLL("libOpenCL.so.1").clWaitForEvents
query(0, None)
iprof_markers.pause()
query(0, None)
double(0)
iprof_markers.resume()
query(0, None)
