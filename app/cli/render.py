"""`mammoscope render`: an image in its default grey scale, at its stored size and orientation."""

from argparse import Namespace

from app.cli.output import OK, WrongCall
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.imaging.pictures import write_png


def run(options: Namespace) -> int:
    if options.out.suffix.lower() != ".png":
        raise WrongCall(f"{options.out}: the name of the picture must end in .png")
    header = read_header(options.file)
    if options.out.exists() and options.out.samefile(options.file):
        raise WrongCall(f"{options.out}: that would overwrite the source image")
    write_png(options.out, load(header).grey)
    return OK
