from jigsaw_bringup.cli import main

main(prog_name="jigsaw")
