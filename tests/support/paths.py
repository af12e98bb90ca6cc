from devtools.programs import ROOT

DATA = ROOT / "tests" / "data"
