import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";

const FOLDER = resolve(import.meta.dirname, "../../.stack");
const CONDA_PACKAGES = {
  etcd: "etcd=3.4.16",
  "kube-apiserver": "kubernetes-server=1.34.3",
  "kube-controller-manager": "kubernetes-server=1.34.3",
  kubectl: "kubernetes-client=1.34.3",
  helm: "kubernetes-helm=4.2.0",
  "redis-server": "redis-server=8.8.0",
};
const DEBIAN_PROGRAMS = ["prometheus", "promtool", "prometheus-pushgateway"];

function find(name: string) {
  const folders = [join(FOLDER, "conda/bin"), join(FOLDER, "debian/usr/bin"), ...process.env.PATH!.split(delimiter)];
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

export function program(name: string) {
  const file = find(name);
  if (!file) throw new Error(`${name} is not on PATH`);
  return file;
}

async function installFromConda() {
  const installer = ["micromamba", "mamba", "conda"].map(find).find(Boolean);
  if (!installer) throw new Error("there is no micromamba, mamba or conda to install them with");
  const prefix = join(FOLDER, "conda");
  rmSync(prefix, { recursive: true, force: true });
  const packages = [...new Set(Object.values(CONDA_PACKAGES))];
  await execa(installer, ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
}

/** conda-forge's Prometheus lacks promtool. Private package lists mean that this needs no root and starts no service. */
async function unpackFromDebian() {
  const cwd = join(FOLDER, "apt");
  mkdirSync(join(cwd, "lists/partial"), { recursive: true });
  const apt = ["-o", `Dir::State::Lists=${cwd}/lists`, "-o", `Dir::Cache=${cwd}`];
  await execa("apt-get", [...apt, "update"]);
  // Debian 13 moved promtool into a package of its own.
  for (const name of DEBIAN_PROGRAMS) {
    if (existsSync(join(FOLDER, "debian/usr/bin", name))) continue;
    await execa("apt-get", [...apt, "download", name], { cwd });
    const archive = readdirSync(cwd).find((file) => file.startsWith(`${name}_`))!;
    await execa("dpkg", ["-x", archive, join(FOLDER, "debian")], { cwd });
  }
  rmSync(cwd, { recursive: true });
}

/** Uses what is on PATH, and installs the rest into .stack/. */
export async function installPrograms() {
  const needed = [...Object.keys(CONDA_PACKAGES), ...DEBIAN_PROGRAMS, "openssl"];
  try {
    if (!Object.keys(CONDA_PACKAGES).every(find)) await installFromConda();
    if (!DEBIAN_PROGRAMS.every(find)) await unpackFromDebian();
    needed.forEach(program);
  } catch (error) {
    const missing = needed.filter((name) => !find(name)).join(", ");
    const advice = "Put them on PATH, or install micromamba on Debian or Ubuntu and they are fetched for you.";
    throw new Error(`The real-server tests need ${missing}: ${(error as Error).message}. ${advice}`);
  }
}
