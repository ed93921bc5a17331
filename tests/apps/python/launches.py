"""launches.py MODE: launches kernels from every kind of Python frame, and prints the stack of each as JSON."""
import asyncio
import ctypes
import os
import signal
import sys
import threading

from opencl import finish, here, launch, library


class Layer:
    def __init__(self):
        launch(*here())

    @property
    def weights(self):
        return launch(*here())


class Name(str):
    pass


def generate():
    for _ in range(2):
        yield launch(*here())


async def await_launch():
    await asyncio.sleep(0)
    launch(*here())


def recurse(depth):
    return recurse(depth - 1) if depth else launch(*here())


def handle():
    try:
        raise KeyError
    except KeyError:
        launch(*here())
    finally:
        launch(*here())


def compare(*_):
    launch(*here())
    return 0


def sort():
    """Python calls C, which calls Python."""
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), ctypes.c_size_t(2), ctypes.c_size_t(4), callback)


def run(source, file):
    exec(compile(source, file, "exec"), {"launch": launch, "here": here})


def everything():
    for _ in range(40):  # often enough for the interpreter to specialise the calls
        Layer().weights
    list(generate())
    [launch(*here()) for _ in range(2)]
    asyncio.run(await_launch())
    recurse(150)
    handle()
    sort()
    for name in ("é", "函数", "𠀀"):  # one, two and four bytes to a character
        run(f"def {name}():\n launch(*here())\n{name}()", f"/source/{name}.py")
    run("launch(*here())", Name("/source/subclass.py"))
    # Steps of lines and of instructions that no single entry of a line table holds, and one backwards.
    run("for i in 1, 2:\n" + " i += 1\n" * 300 + "\n" * 5000 + f" x = [{'i,' * 400}]\n launch(*here())",
        "/source/long.py")
    for number in range(30):  # each takes the place in memory of the one before
        run("pass" + "\n" * (1 + number % 5) + "launch(*here())", f"/source/{number % 3}.py")
    threads = [threading.Thread(target=lambda: [Layer() for _ in range(20)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    finish()


def renamed():
    launch(*here())


def call_as(name, file):
    names = {"co_qualname": name} if sys.version_info >= (3, 11) else {"co_name": name}
    type(renamed)(renamed.__code__.replace(co_filename=file, **names), globals())()


def alike():
    """Each code object takes the place in memory of one whose name or file differs in one character."""
    for length in 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33:
        for place in sorted({0, length // 2, length - 1}):
            for letter in "aaab":
                name = "a" * place + letter + "a" * (length - place - 1)
                call_as(name, "/source/same.py")
                call_as("same", name)
    finish()


def killed():
    recurse(3)
    finish()
    os.kill(os.getpid(), signal.SIGKILL)


def forked():
    """A forked child cannot use the runtime's threads, so it makes a call that fails at once."""
    for _ in range(2):
        library.clWaitForEvents(0, None)  # site: inherited
        if _ == 0 and os.fork():
            os.wait()
            return
    library.clWaitForEvents(0, None)  # site: new
    os._exit(0)


globals()[sys.argv[1]]()
