"""How the exports name kernels, and the two ends of a copy."""
import pytest

from support.exports import query, read_csv
from support.rocm import profile
from support.synthetic import Part
from support.virtual_gpu import HOST, STACKS

BASE_NAMES = {
    "each": ["_Z4eachIZN1VltEiEUliE_EviT_", "_Z4eachIZN1VgtEiEUliE_EviT_", "_Z4eachIZN1VleEiEUliE_EviT_",
             "_Z4eachIZN1VlsEiEUliE_EviT_", "_Z4eachIZN1VrsEiEUliE_EviT_", "_Z4eachIZN1VptEvEUliE_EviT_",
             "_Z4eachIZ4exprILi1ELi2EE1IIXltT_T0_EES2_EUliE_EviT_",
             "_Z4eachIZ5expr2ILi1ELi2EEv1IIXgtT_T0_EEEUliE_EviT_", "_Z4eachIZN1WIiE1fILi3EEEvvEUl1IILi3EEE_EviT_"],
    "V::operator<": ["_ZN1VltEi", "_ZN1VltIiEEiPT_"],
    "V::operator>>": ["_ZN1VrsEi"],
    "V::operator()": ["_ZN1VclIcEEvT_"],
    "ns::A::run": ["_ZN2ns1AI1IILi2EEE3runIiEEvT_"],
    "main::{lambda(I)#1}::operator()": ["_ZZ4mainENKUl1IILi1EEE_clES0_"],
}


def test_basenames_tell_operators_from_brackets(iprof):
    part = Part()
    thread = part.process().thread()
    for symbol in sum(BASE_NAMES.values(), []):
        with thread.call("hipLaunchKernel", 5000):
            thread.launch(symbol, delay_ns=100, duration_ns=1000)
    recording = iprof.replay(part.write(iprof.cwd / "run"), "--basenames")
    assert {row["name"]: row["calls"] for row in recording.report["device"]} == {
        name: len(symbols) for name, symbols in BASE_NAMES.items()}


@pytest.mark.parametrize("stack, command, environment", [
    *((stack, "hip-app peer 1048576", {}) for stack in STACKS),
    *((stack, "hip-app peer 4096", {"HIP_VISIBLE_DEVICES": "2,0"}) for stack in STACKS),
    (STACKS[1], "hsa-app copies 65536", {})], ids=lambda value: str(value)[:24])
def test_a_copy_between_gpus_names_both(iprof, stack, command, environment):
    result = profile(iprof, stack, command, "--sqlite", "run.db", "--csv", "csv", gpus=3, env=environment)
    size, db = int(command.split()[-1]), iprof.cwd / "run.db"
    # The virtual GPUs are in the order of their PCI addresses.
    agents = [agent for agent, in query(db, "SELECT id FROM devices WHERE type = 'GPU' ORDER BY identity")]
    logged = [(one.source_gpu, one.target_gpu) for one in result.log.transfers if one.bytes == size and one.source]
    gpus = sorted({gpu for ends in logged for gpu in ends} - {HOST})
    agent_of = {HOST: 0} | dict(zip(gpus, agents) if len(agents) == 2 else enumerate(agents))
    expected = [(agent_of[source], agent_of[target]) for source, target in logged][:3]
    assert 0 not in expected[1] and expected[1][0] != expected[1][1]
    assert query(db, "SELECT src_agent_abs_index, dst_agent_abs_index FROM memory_copies WHERE size = ? ORDER BY id",
                 size) == expected
    assert query(db, "SELECT src_agent_id, dst_agent_id FROM rocpd_memory_copy WHERE size = ? ORDER BY id",
                 size) == expected
    assert [(row["Source_Agent_Id"], row["Destination_Agent_Id"])
            for row in read_csv(iprof.cwd / "csv/memory_copy_trace.csv") if row["Bytes"] == str(size)] == [
        (f"Agent {source}", f"Agent {target}") for source, target in expected]
