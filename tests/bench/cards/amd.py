"""Prints the instructions, registers and spills of each kind of kernel on three AMD cards. It needs no card.

usage: amd.py COMPILE_KERNELS
Mesa's AMD driver compiles the shaders, and this reads its listings. "per 256" is the number of instructions that the
main loop of a product, with its fetches and barriers, spends on 256 multiply-adds.
"""
import glob
import os
import re
import subprocess
import sys

CARDS = {"polaris10": "Radeon RX 580", "navi21": "Radeon RX 6800", "gfx1100": "Radeon RX 7900"}
MULTIPLY_ADD = re.compile(r"v_(dual_)?(fmac?|mac|mad)_f32|v_dot4")


def listings(program: str, card: str) -> dict[str, str]:
    drivers = glob.glob("/usr/share/vulkan/icd.d/radeon_icd*.json")
    settings = {"RADV_FORCE_FAMILY": card, "RADV_DEBUG": "shaders,shaderstats,nocache",
                "VK_ICD_FILENAMES": ":".join(drivers), "SHAPEWIRE_VULKAN_VALIDATE": "0"}
    done = subprocess.run([program], env=os.environ | settings, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{card}: {done.stderr[-500:]}")
    return dict(part.split("\n", 1) for part in done.stderr.split("\nKERNEL ")[1:])


def loop_cost(listing: str) -> str:
    """Of the loop with the most multiply-adds. A loop runs from a label to the last branch back to it."""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    loops: dict[int, int] = {}
    for line in listing.splitlines():
        if label := re.fullmatch(r"(BB\d+):", line):
            labels[label[1]] = len(instructions)
        elif re.match(r"\t\w.*; [0-9a-f]{8}", line):
            instructions.append(line)
            if (branch := re.search(r"s_c?branch\w* (BB\d+)", line)) and branch[1] in labels:
                loops[labels[branch[1]]] = len(instructions)
    counts = [(len(MULTIPLY_ADD.findall("".join(instructions[start:end]))), end - start)
              for start, end in loops.items()]
    multiply_adds, length = max(counts, default=(0, 0))
    return f"{256 * length / multiply_adds:.0f}" if multiply_adds else ""


def figure(listing: str, name: str) -> int:
    return int(re.findall(rf"^{name}: (\d+)", listing, re.MULTILINE)[-1])


def main() -> None:
    for card, name in CARDS.items():
        print(f"{f'{card} ({name})':40} instructions  registers  spills  per 256")
        for kernel, listing in listings(sys.argv[1], card).items():
            spills = sum(figure(listing, each) for each in ("Spilled VGPRs", "Spilled SGPRs"))
            cost = loop_cost(listing) if "tiles of" in kernel else ""
            instructions, registers = figure(listing, "Instructions"), figure(listing, "VGPRs")
            print(f"{kernel:40} {instructions:12} {registers:10} {spills:7} {cost:>8}")
        print()


if __name__ == "__main__":
    main()
