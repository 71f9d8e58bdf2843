"""What the user adds about objects: the object list, spectra and photometry."""

from sedcat.schemas.table import OBJECT, Column, Table, View

SOURCE = Column("source", "VARCHAR", "Name of the file that the row came from")
ORIGIN = Column("origin", "VARCHAR", "Hash of the file's full path; empty for a table in memory")
SEGMENT = Column("segment", "VARCHAR", "Which of the object's spectra the point belongs to")
WAVELENGTH = Column("wavelength_um", "DOUBLE", "Observed wavelength", "um")
FLUX = Column("flux_jy", "DOUBLE", "Observed flux density, or the upper limit on it", "Jy")
ERROR = Column("error_jy", "DOUBLE", "One-sigma error of the flux density", "Jy")

OBJECTS = Table(
    "objects",
    "One row for each object. The user's further columns are stored beside these.",
    (
        OBJECT,
        Column("redshift", "DOUBLE", "Redshift; with `redshift_error`, the centre of its prior"),
        Column("ra", "DOUBLE", "Right ascension (ICRS)", "deg"),
        Column("dec", "DOUBLE", "Declination (ICRS)", "deg"),
        Column("distance_mpc", "DOUBLE", "Luminosity distance, overriding the redshift's", "Mpc"),
        Column("ebv", "DOUBLE", "Galactic reddening E(B-V) that fits correct for", "mag"),
        Column("redshift_error", "DOUBLE", "Width of a normal prior on a free redshift"),
        Column("redshift_min", "DOUBLE", "Lower bound on a free redshift"),
        Column("redshift_max", "DOUBLE", "Upper bound on a free redshift"),
    ),
)

SPECTRA = Table(
    "spectra",
    "One row for each spectrum of an object, sorted by wavelength.",
    (
        OBJECT,
        SEGMENT,
        SOURCE,
        ORIGIN,
        Column("digest", "VARCHAR", "Hash of the frame and the three arrays"),
        Column("rest_wavelengths", "BOOLEAN", "Wavelengths were divided by 1 + z"),
        Column("flux_power", "INTEGER", "Power of 1 + z that gives observed flux densities"),
        Column("frame_redshift", "DOUBLE", "The z of the rest frame, if the file states it"),
        Column("first_um", "DOUBLE", "First of the wavelengths", "um"),
        Column("last_um", "DOUBLE", "Last of the wavelengths", "um"),
        Column("wavelength_um", "DOUBLE[]", "Wavelengths, in the frame that they came in", "um"),
        Column("flux_jy", "DOUBLE[]", "Flux densities", "Jy"),
        Column("error_jy", "DOUBLE[]", "One-sigma errors; NULL where there is none", "Jy"),
    ),
)

PHOTOMETRY = Table(
    "photometry",
    "One row for each flux density or upper limit.",
    (
        OBJECT,
        Column("band", "VARCHAR", "Filter; NULL for a point at a single wavelength"),
        Column("wavelength_um", "DOUBLE", "Observed wavelength of a point with no filter", "um"),
        FLUX,
        ERROR,
        Column("limit_sigma", "DOUBLE", "For an upper limit, how many sigma it is; else NULL"),
        SOURCE,
        ORIGIN,
    ),
)

ALIASES = Table(
    "aliases",
    "Other names by which objects are known. Data added under one goes to its object.",
    (Column("alias", "VARCHAR", "The other name"), OBJECT),
)

OBJECT_ORIGINS = Table(
    "object_origins",
    "Which file gave each value in the object list. Only that file can blank it again.",
    (OBJECT, Column("column_name", "VARCHAR", "Column of the object list"), ORIGIN),
)

OBJECT_COLUMNS = Table(
    "object_columns",
    "What the user's files say of their further columns.",
    (
        Column("column_name", "VARCHAR", "Column of the object list"),
        Column("unit", "VARCHAR", "As astropy spells it; empty if none is stated"),
        Column("description", "VARCHAR", "Empty if none is given"),
    ),
)

IMPORT_OPTIONS = Table(
    "import_options",
    "The options that read each table layout, which later tables with the same columns reuse.",
    (
        Column("signature", "VARCHAR", "Hash of the kind, the headings and their units"),
        Column("kind", "VARCHAR", "`objects` or `photometry`"),
        Column("source", "VARCHAR", "Name of the file for which the options were given"),
        Column("options", "VARCHAR", "JSON object of keyword arguments"),
    ),
)

ALIASES_VIEW = View("aliases", ALIASES.description, ALIASES.columns)
OBJECTS_VIEW = View("objects", "The objects, with all columns that were added.", OBJECTS.columns)
SPECTRA_VIEW = View(
    "spectra",
    "Every point of every spectrum, in the observed frame.",
    (OBJECT, SEGMENT, WAVELENGTH, FLUX, ERROR, SOURCE),
)
PHOTOMETRY_VIEW = View("photometry", PHOTOMETRY.description, PHOTOMETRY.columns[:-1])
