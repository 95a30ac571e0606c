//! Samplers.

use crate::context::ClContext;
use crate::ffi::*;
use coprthr_abi::call::sampler::*;

pub struct ClSampler {
    pub context: Shared<ClContext>,
    /// As kernels see it.
    pub bits: usize,
    properties: Vec<cl_sampler_properties>,
}

/// Whether coordinates are normalised, the addressing mode and the filter.
type Settings = [cl_uint; 3];

/// For each setting: its name, and each of its values with its bits.
const SETTINGS: [(&str, &[(cl_uint, usize)]); 3] = [
    ("a cl_bool", &[(CL_FALSE, 0), (CL_TRUE, NORMALIZED_COORDS)]),
    (
        "an addressing mode",
        &[
            (CL_ADDRESS_NONE, ADDRESS_NONE),
            (CL_ADDRESS_CLAMP_TO_EDGE, ADDRESS_CLAMP_TO_EDGE),
            (CL_ADDRESS_CLAMP, ADDRESS_CLAMP),
            (CL_ADDRESS_REPEAT, ADDRESS_REPEAT),
            (CL_ADDRESS_MIRRORED_REPEAT, ADDRESS_MIRRORED_REPEAT),
        ],
    ),
    ("a filter mode", &[(CL_FILTER_NEAREST, FILTER_NEAREST), (CL_FILTER_LINEAR, FILTER_LINEAR)]),
];

/// The settings that a sampler's bits stand for.
pub fn settings(bits: usize) -> Settings {
    SETTINGS.map(|(_, values)| {
        let mask = values.iter().fold(0, |mask, (_, bits)| mask | bits);
        values.iter().find(|(_, own)| bits & mask == *own).unwrap_or(&values[0]).0
    })
}

impl Kind for ClSampler {
    const NAME: &str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

constructors!(
    fn clCreateSampler(
        context: Handle<ClContext>,
        normalized: cl_bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> ClResult<RawHandle<ClSampler>> {
        create(context.get()?, [normalized, addressing, filter], &[])
    }

    fn clCreateSamplerWithProperties(
        context: Handle<ClContext>,
        properties: Properties<cl_sampler_properties>,
    ) -> ClResult<RawHandle<ClSampler>> {
        let context = context.get()?;
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let mut settings = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
        for (setting, given) in settings.iter_mut().zip(properties.values(names)?) {
            *setting = given.map_or(*setting, |given| given.try_into().unwrap_or(cl_uint::MAX));
        }
        create(context, settings, properties.list())
    }
);

fn create(
    context: &Object<ClContext>,
    settings: Settings,
    properties: &[cl_sampler_properties],
) -> ClResult<RawHandle<ClSampler>> {
    let has_images = context.infos().any(|info| info.images.is_some());
    ensure!(has_images, CL_INVALID_OPERATION, "no device of the context has images");
    let mut bits = 0;
    for (given, (what, values)) in settings.into_iter().zip(SETTINGS) {
        let known = values.iter().find(|(value, _)| *value == given);
        bits |= known.ok_or_else(|| error!(CL_INVALID_VALUE, "{given:#x} is not {what}"))?.1;
    }
    Ok(Object::create(ClSampler { context: context.share(), bits, properties: properties.into() }))
}

queries!(
    fn clGetSamplerInfo(sampler: Handle<ClSampler>, name: cl_sampler_info) -> ClResult<Info> {
        let sampler = sampler.get()?;
        let [normalized, addressing, filter] = settings(sampler.bits);
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => value::<cl_uint>(sampler.reference_count()),
            CL_SAMPLER_CONTEXT => value(sampler.context.handle()),
            CL_SAMPLER_NORMALIZED_COORDS => value::<cl_bool>(normalized),
            CL_SAMPLER_ADDRESSING_MODE => value::<cl_addressing_mode>(addressing),
            CL_SAMPLER_FILTER_MODE => value::<cl_filter_mode>(filter),
            CL_SAMPLER_PROPERTIES => list(&sampler.properties),
            _ => return Err(unknown_query(name)),
        })
    }
);
