"""--html, as a browser shows it."""
import json
import re

import pytest

from support.browser import Browser
from support.faults import record_opencl
from support.rocm import profile
from support.synthetic import Part
from support.toy_gpu import US, ToyGpu
from support.virtual_gpu import ROCM6, ROCM7

HOSTILE = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--<script>", '"\'&amp;']


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def faulty(new_iprof):
    iprof = new_iprof()
    return iprof.cwd / "page.html", record_opencl(iprof, "small-copies", "faulty",
                                                  options=["--stacks", "--html", "page.html"])


def page_of(iprof, *arguments):
    process = iprof(*arguments, "--html", "page.html")
    assert process.returncode == 0 and "Page: page.html" in process.stdout, process.stderr
    return iprof.cwd / "page.html"


def data_of(page):
    return json.loads(re.search(r'id="report">(.*?)</script>', page.read_text(), re.DOTALL)[1])


def test_page_leads_with_the_conclusion_and_advice_and_has_the_reports_figures(browser, faulty):
    page, recording = faulty
    browser.open(page)
    assert browser.texts("h2")[:5] == ["Conclusion", "Advice", "Device activity", "Where the time went",
                                       "Kernels and copies"]
    assert browser.texts("#conclusion p") == recording.report["conclusion"]
    assert "cl-faults.c:" in browser.texts("#advice code")[0]
    rows = zip(browser.texts("#api-calls td:nth-child(1)"), browser.texts("#api-calls td:nth-child(4)"))
    assert list(rows) == [(row["name"], f"{row['calls']:,}") for row in recording.report["api"][:10]]
    assert len(browser.texts("#kernels-and-copies td svg")) == len(recording.report["device"])


def test_tables_sort_and_search_and_the_flame_graph_zooms_by_keyboard(browser, faulty):
    page, recording = faulty
    names = sorted(row["name"] for row in recording.report["api"])
    browser.open(page)
    browser.focus("#api-calls input")
    browser.press("Tab", "Tab", "Enter")
    assert browser.texts("#api-calls td:first-child") == names[:10]
    browser.press("Enter")
    assert browser.texts("#api-calls td:first-child") == names[::-1][:10]
    browser.focus("#api-calls input")
    browser.type("ENQUEUE")
    assert browser.texts("#api-calls td:first-child") == ["clEnqueueWriteBuffer", "clEnqueueNDRangeKernel"]

    assert {"host", "device", "copy_pieces", "advance"} <= set(browser.texts(".flame button"))
    browser.focus(".flame [tabindex='0']")
    browser.press("ArrowDown", "Enter")
    assert len({"host", "device"} & set(browser.texts(".flame button"))) == 1


def test_page_opens_on_the_main_loop_and_folds_a_long_names_namespaces(browser, iprof):
    gpu = ToyGpu()
    gpu.launch(US, "warm_up")
    gpu.think(50_000 * US)
    for _ in range(100):
        gpu.launch(100 * US, "_ZN2at6native12_GLOBAL__N_18max_poolINS0_7functorEEEvPT_")
    browser.open(page_of(iprof, "-r", gpu.write(iprof.cwd / "run")))
    assert browser.texts("#where-the-time-went [aria-pressed=true]") == ["After warm-up"]
    assert browser.texts("#where-the-time-went .legend span")[0] == "Kernels 99.0%"
    shown = "document.querySelector('#kernels-and-copies td').innerText"
    assert browser.evaluate(shown).startswith("max_pool<")
    browser.focus("#kernels-and-copies td")
    assert browser.evaluate(shown).startswith("void at::native::(anonymous namespace)::max_pool<")


def test_page_fits_a_phone(browser, faulty):
    browser.open(faulty[0], width=360)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_like_scripts_stay_text(browser, iprof):
    part = Part(host=HOSTILE[1])
    thread = part.process().thread()
    for name in HOSTILE:
        with thread.range(name), thread.call("hipLaunchKernel", 100):
            thread.launch(name, 10, 10)
    browser.open(page_of(iprof, "-r", part.write(iprof.cwd / HOSTILE[1])))
    for table in "#kernels-and-copies", "#markers":
        assert sorted(browser.texts(f"{table} td:first-child")) == sorted(HOSTILE)
    assert HOSTILE[1] in browser.texts("header")[0]
    assert len(browser.texts("script")) == 2 and not browser.texts("img")


def test_activity_and_histogram_are_what_the_device_did(iprof):
    gpu = ToyGpu()
    gpu.think(3591 * US)
    for duration_us in [99] * 27 + [900]:
        gpu.launch(duration_us * US)
    data = data_of(page_of(iprof, "-r", gpu.write(iprof.cwd / "run")))
    whole, kernels = data["activity"]
    assert set(whole["busy"][:179]) == {0} and min(whole["kernels"][181:-1]) >= 950
    assert (kernels["start_ns"], kernels["end_ns"]) == (3600 * US, 7200 * US)
    assert sum(kernels["kernels"]) * 10 == 27 * 99 * US + 900 * US
    assert data["device"][0]["histogram"] == [[pytest.approx(99 * US, rel=0.13), 27],
                                              [pytest.approx(900 * US, rel=0.13), 1]]


@pytest.mark.parametrize("has_one_part", [False, True], ids=["mpirun iprof-c", "iprof-c mpirun"])
def test_ranks_stand_side_by_side(browser, iprof, has_one_part):
    parts = [Part()] if has_one_part else [Part(rank + 1, rank=rank, ranks=3) for rank in range(3)]
    for rank in range(3):
        process = parts[rank % len(parts)].process(pid=100 + rank)
        process.define("property", key="rank", value=str(rank))
        thread = process.thread()
        with thread.call("hipLaunchKernel", 100):
            thread.launch("kernel", 10, (rank + 1) * US)
    for part in parts:
        part.write(iprof.cwd / "run")
    browser.open(page_of(iprof, "-r", "run"))
    assert browser.texts("#ranks td:nth-child(1)") == ["0", "1", "2"]
    assert browser.texts("#ranks td:nth-child(4)") == ["1.00 µs", "2.00 µs", "3.00 µs"]


def test_page_names_the_own_code_that_the_device_waited_for(browser, iprof):
    gpu = ToyGpu()
    for _ in range(3):
        gpu.compute("prepare", 10_000 * US)
        gpu.launch(US)
        gpu.wait()
    browser.open(page_of(iprof, "-r", gpu.write(iprof.cwd / "run")))
    assert browser.texts("#own-code-while-the-device-idled td") == ["app.c:7 in prepare", "running", "30.00 ms"]


def test_page_tells_estimates_from_measured_times(browser, iprof):
    part = Part()
    thread = part.process().thread()
    with thread.call("hipLaunchKernel", 100):
        thread.launch("often", 10, US)
    thread.pass_over("often", 9)
    thread.pass_over("missed", 2)
    browser.open(page_of(iprof, "-r", part.write(iprof.cwd / "run")))
    titles = browser.texts("#kernels-and-copies th")
    rows = [dict(zip(titles, browser.texts(f"#kernels-and-copies tr:nth-child({row}) td"))) for row in (1, 2)]
    assert [(row["Time"], row["Calls"], row["Timed"]) for row in rows] == [("10.00 µs", "10", "1"), ("", "2", "0")]
    assert "is an estimate" in browser.texts("#kernels-and-copies p")[0]


def test_roofline_has_each_kernel(browser, iprof):
    recording = profile(iprof, ROCM6, "hsa-app signals 3 restart 0 long 2", "--counters", "roofline",
                        "--html", "page.html", aqlprofile=True).recording
    browser.open(iprof.cwd / "page.html")
    drawn = [title.split(":")[0] for title in browser.texts(".roofline circle")]
    assert drawn and drawn == [row["kernel"] for row in recording.report["roofline"]]


def test_page_of_a_comparison(browser, iprof):
    for name, duration_us in ("a1", 100), ("a2", 102), ("b1", 200), ("b2", 202):
        gpu = ToyGpu()
        gpu.launch(duration_us * US)
        gpu.write(iprof.cwd / name)
    browser.open(page_of(iprof, "--diff", "a1", "a2", "--against", "b1", "b2"))
    assert browser.texts("#conclusion p")[1].startswith("Device time 101.00us -> 201.00us (1.99x, beyond the noise")
    assert browser.texts("#kernels-and-copies td") == ["step", "1", "1", "101.00 µs", "201.00 µs", "+100.00 µs",
                                                       "1.99x", "±6.08 µs", "yes"]


def test_page_stays_small_however_many_rows_and_says_what_it_leaves_out(browser, iprof):
    part = Part()
    thread = part.process().thread()
    for number in range(2000):
        with thread.range(f"step {number}"), thread.call("hipLaunchKernel", 100):
            thread.launch(f"kernel{number}_" + "é" * 2000, 10, 10)
    page = page_of(iprof, "-r", part.write(iprof.cwd / "run"), "-t")
    data = data_of(page)
    assert page.stat().st_size < 1_500_000 and len(data["device"]) + data["omitted"]["device"] == 2000
    browser.open(page)
    assert f"{data['omitted']['device']:,} later rows" in browser.texts("#kernels-and-copies [role=status]")[0]


def test_page_of_totals_only_and_of_an_empty_run(browser, iprof):
    record_opencl(iprof, "tiny-kernels", "faulty", 1, options=["--no-timeline", "--html", "totals.html"])
    browser.open(iprof.cwd / "totals.html")
    assert "Kernels and copies" in browser.texts("h2") and "Device activity" not in browser.texts("h2")
    assert iprof("--html", "empty.html", "true").returncode == 0
    browser.open(iprof.cwd / "empty.html")
    assert "no traced call" in browser.texts("#conclusion")[0]


def test_stochastic_samples_give_advice_and_annotated_instructions(browser, iprof):
    result = profile(iprof, ROCM7, "hsa-app two-rings 200", "--pc-sampling-method", "stochastic",
                     "--pc-interval", 1 << 17)
    browser.open(page_of(iprof, "-r", result.recording.directory))
    advice, = browser.texts("#why-waves-stall p")
    assert advice.startswith(result.log.samples[0].name) and "wait for memory" in advice
    titles = browser.texts("#pc-samples th")
    first = dict(zip(titles, browser.texts("#pc-samples tbody tr:first-child td")))
    address, = {row["address"] for row in result.report["pc_samples"] if f"+{row['offset']:#x}" == first["Offset"]}
    logged = [sample for sample in result.log.samples if sample.address == address]
    assert first["Samples"] == f"{len(logged):,}" and first["Main stall"].startswith("wait count ")
    issued = 100 * sum(sample.issued for sample in logged) / len(logged)
    assert float(first["Issued"].rstrip("%")) == pytest.approx(issued, abs=0.051)
