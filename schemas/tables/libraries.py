"""Model libraries, and the emulators trained on them."""

from sedcat.schemas.table import LIBRARY, MODEL, OBJECT, Column, Table, View

PARAMETERS = Column(
    "parameters",
    "STRUCT(name VARCHAR, unit VARCHAR, description VARCHAR, low DOUBLE, high DOUBLE,"
    " log BOOLEAN)[]",
    "Each parameter's name, unit, meaning and range, and whether it is emulated in its logarithm",
)
ABSOLUTE = Column("absolute", "BOOLEAN", "The SEDs are luminosities, so fits do not rescale them")
WAVELENGTHS = Column("wavelength_um", "DOUBLE[]", "Rest wavelengths, ascending", "um")
SED = Column("sed", "INTEGER", "Position of the SED in its library, from 0")
PROPERTIES = Column(
    "properties",
    "STRUCT(name VARCHAR, unit VARCHAR, description VARCHAR, scales_with_amplitude BOOLEAN)[]",
    "The physical properties that fits report; NULL if there are none",
)
TEMPLATE_NAMES = Column("template_names", "VARCHAR[]", "Names of a template set's SEDs, by index")

_ABOUT = (
    LIBRARY,
    Column("builtin", "BOOLEAN", "Computed by sedcat, not imported"),
    ABSOLUTE,
    Column("n_seds", "INTEGER", "Number of SEDs"),
    Column("flux_unit", "VARCHAR", "Unit of the stored SEDs; NULL if it is arbitrary"),
    Column("description", "VARCHAR", "What the library models"),
    Column("citation", "VARCHAR", "What to cite when using it"),
    Column("kind", "VARCHAR", "How fits evaluate it, such as `emulated` or `templates`"),
)

LIBRARIES = Table(
    "libraries",
    "One row for each library. The key of an imported one is the hash of its content.",
    (*_ABOUT, PARAMETERS, WAVELENGTHS, PROPERTIES, TEMPLATE_NAMES),
)

LIBRARY_SEDS = Table(
    "library_seds",
    "One row for each SED, with the key of its library.",
    (
        SED,
        Column("point", "DOUBLE[]", "Parameter values, in the order of the library's parameters"),
        Column("flux", "DOUBLE[]", "The SED per unit frequency, at the library's wavelengths"),
        Column("property_values", "DOUBLE[]", "In the order of the library's properties"),
    ),
)

EMULATORS = Table(
    "emulators",
    "One row for each trained emulator, with its measured error.",
    (
        Column("design", "VARCHAR", "The `design` setting that it was trained with"),
        Column(
            "rms_dex",
            "DOUBLE",
            "Rms error on held-out SEDs; for a relative library, at equal luminosity",
            "dex",
        ),
        Column("median_dex", "DOUBLE", "Median absolute error, measured likewise", "dex"),
        Column("scale_rms_dex", "DOUBLE", "Rms error in the luminosity of held-out SEDs", "dex"),
        Column(
            "between_planes_dex",
            "DOUBLE",
            "Further rms error expected between a grid's planes; NULL if there is no grid",
            "dex",
        ),
        Column(
            "faint_fraction",
            "DOUBLE",
            "Share of the fluxes that were raised to `floor`, from which their errors are measured",
        ),
        Column("n_seds", "INTEGER", "Number of SEDs used, including those held out"),
        Column("n_held_out", "INTEGER", "SEDs held out; if 0, errors are those of the fit itself"),
        Column("n_components", "INTEGER", "Number of principal components"),
        Column("hidden_layers", "INTEGER[]", "Width of each hidden layer"),
        Column("ragged", "BOOLEAN", "Part of the parameters' range has no models"),
        Column("seconds", "DOUBLE", "Processor time spent on training", "s"),
        ABSOLUTE,
        PARAMETERS,
        WAVELENGTHS,
        Column("error_dex", "DOUBLE[]", "Error at each wavelength that fits allow for", "dex"),
        PROPERTIES,
        Column("property_rms", "DOUBLE[]", "Rms error of each property on held-out SEDs"),
        TEMPLATE_NAMES,
    ),
    labels=(LIBRARY,),
)

EMULATOR_WEIGHTS = Table(
    "emulator_weights",
    "The arrays that make up each emulator, and the held-out examples that its figures show.",
    (
        Column("name", "VARCHAR", "Which array this is"),
        Column("shape", "INTEGER[]", "Length of each of its axes"),
        Column("elements", "DOUBLE[]", "Its elements, last axis fastest"),
    ),
    labels=(LIBRARY,),
)

LIBRARIES_VIEW = View(
    "libraries",
    "The imported libraries, and the built-in ones that have been computed.",
    (
        *_ABOUT,
        Column("parameters", "VARCHAR[]", "Names of the parameters"),
        Column("n_wavelengths", "INTEGER", "Number of wavelengths"),
        Column("min_wavelength_um", "DOUBLE", "Shortest rest wavelength", "um"),
        Column("max_wavelength_um", "DOUBLE", "Longest rest wavelength", "um"),
        Column("properties", "VARCHAR[]", "Names of the physical properties"),
    ),
)

LIBRARY_PARAMETERS_VIEW = View(
    "library_parameters",
    "One row for each parameter of each library.",
    (
        LIBRARY,
        Column("parameter", "VARCHAR", "Name of the parameter"),
        Column("low", "DOUBLE", "Its lowest value in the library"),
        Column("high", "DOUBLE", "Its highest value in the library"),
        Column("unit", "VARCHAR", "Its unit; NULL for a pure number"),
        Column("description", "VARCHAR", "What it means"),
    ),
)

LIBRARY_SEDS_VIEW = View(
    "library_seds",
    "Every SED of every library.",
    (
        LIBRARY,
        SED,
        Column("parameters", "MAP(VARCHAR, DOUBLE)", "Parameter values, as in `parameters['tv']`"),
        WAVELENGTHS,
        Column("f_nu", "DOUBLE[]", "The SED of a relative library, in its `flux_unit`"),
        Column("l_nu", "DOUBLE[]", "The SED of an absolute library", "erg / (s Hz)"),
        Column("properties", "MAP(VARCHAR, DOUBLE)", "Physical properties of the SED as stored"),
        Column("template", "VARCHAR", "Name of the SED, in a template set"),
    ),
)

_TEMPLATE = (
    Column("component", "VARCHAR", "A component whose library is a template set"),
    Column("template", "VARCHAR", "Name of the template"),
    Column("probability", "DOUBLE", "Posterior probability of the template, within its component"),
)

TEMPLATE_PROBABILITIES = Table(
    "template_probabilities",
    "One row for each template of each template set in each fit.",
    _TEMPLATE,
    labels=(OBJECT, MODEL),
)

AVERAGED_TEMPLATE_PROBABILITIES = View(
    "averaged_template_probabilities",
    "Each template's probability, averaged by evidence over the models that have its component.",
    (
        OBJECT,
        *_TEMPLATE,
        Column("component_probability", "DOUBLE", "Total probability of those models"),
    ),
)
