"""A real Slurm of one node, in a temporary folder and in namespaces whose only network is their own loopback."""
import contextlib
import subprocess

from support.cache import cached
from support.launch import descendants, eventually, set_host
from support.product import run

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
PluginDir={plugins}
PlugStackConfig={folder}/absent
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
AuthInfo=cred_expire=5
LaunchParameters=use_interactive_step
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=localhost Default=YES
"""
# Slurm resolves no address while 127.0.0.1 is the only one.
LOOPBACK_UP = "ip link set lo up; ip address add 127.0.0.2/8 dev lo"


class Slurm:
    def __init__(self, first_pid, environment):
        self.first_pid = first_pid
        self.environment = environment

    def __call__(self, script, cwd, **options):
        """Runs a shell script on the cluster's node."""
        return run(["nsenter", "--target", self.first_pid, "--net", "--pid", "--mount", "--uts", f"--wdns={cwd}",
                    "sh", "-ec", script], env=self.environment, **options)


@contextlib.contextmanager
def private_slurm(folder):
    prefix = cached("slurm")
    (plugins,) = prefix.glob("lib/*/slurm-wlm")
    (folder / "slurm.conf").write_text(CONFIGURATION.format(plugins=plugins, folder=folder))
    (folder / "spool").mkdir()
    # The step daemon inherits no library path.
    (folder / "stepd").write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={plugins} exec {prefix}/sbin/slurmstepd-wlm "$@"\n')
    (folder / "stepd").chmod(0o755)
    environment = {"SLURM_CONF": str(folder / "slurm.conf"), "LD_LIBRARY_PATH": str(plugins),
                   "PATH": f"{prefix}/bin:{prefix}/sbin:/usr/sbin:/usr/bin:/sbin:/bin"}
    script = f"{set_host('localhost')}; {LOOPBACK_UP}; slurmctld-wlm -D & slurmd-wlm -D -d {folder}/stepd & wait"
    with (folder / "log").open("w") as log:
        owner = subprocess.Popen(["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
                                  script], env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        eventually(lambda: "slurmd-wlm" in descendants(owner.pid).values() or owner.poll() is not None, "Slurm starts")
        assert owner.poll() is None, (folder / "log").read_text()
        slurm = Slurm(next(iter(descendants(owner.pid))), environment)
        eventually(lambda: slurm("sinfo -h -o %t", folder).stdout.strip() == "idle", "the node is up")
        yield slurm
    finally:
        owner.kill()  # and with it the namespace's processes
        owner.wait()
