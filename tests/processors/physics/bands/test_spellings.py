import pytest

from sedcat.processors.physics.bands import list_builtin_bands, resolve_band

SPELLINGS = {
    "twomass_Ks": "2MASS_Ks K_2MASS Ks_2mass 2mass.Ks 2MASS/2MASS.Ks",
    "wise_w1": "W1 WISE1 WISE_w1 wise.W1 WISE/WISE.W1 w1mpro",
    "spitzer_irac_ch2": "IRAC2 spitzer.irac.ch2 spitzer.irac.I2 IRAC_4.5 Spitzer/IRAC.I2",
    "spitzer_mips_24": "MIPS1 MIPS24 spitzer.mips.24 spitzer.mips.24mu MIPS_24µm",
    "herschel_pacs_70": "PACS70 P70 PACS_blue herschel.pacs.blue Herschel_PACS_70",
    "herschel_spire_250": "PSW SPIRE250 herschel.spire.PSW",
    "iras_60": "IRAS3 IRAS60 IF60 IP60 IRAS/IRAS.60mu",
    "akari_fis_wides": "Wide-S A90 AKARI/FIS.WIDE-S",
    "akari_irc_s9w": "S9W A9",
    "scuba_450": "SCUBA450",
    "scuba2_850": "jcmt.scuba2.850GHz SCUBA-2_850",
    "jwst_f770w": "F770W jwst.miri.F770W",
    "jwst_f444w": "jwst.nircam.F444W",
    "acs_wfc_f606w": "hst.wfc.F606W",
    "wfc3_ir_f098m": "HST-WFC3_IR.F098M hst.wfc3.F098M",
    "sdss_g0": "sdss.g",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_common_spellings(name):
    for spelling in SPELLINGS[name].split():
        assert resolve_band(spelling) == name, spelling


def test_every_name_resolves_to_itself_in_any_case():
    assert [resolve_band(name.upper()) for name in list_builtin_bands()] == list(
        list_builtin_bands()
    )


@pytest.mark.parametrize(
    "spelling",
    ["g", "J", "Ks", "I1", "S250", "F606W", "F444W", "W5", "W1_err", "PSW_ext", "", "redshift"],
)
def test_ambiguous_and_unknown_spellings_resolve_to_none(spelling):
    assert resolve_band(spelling) is None
