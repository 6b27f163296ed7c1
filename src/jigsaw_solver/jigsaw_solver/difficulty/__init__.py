"""How hard a picture is for people to assemble, by the nucleation model."""
