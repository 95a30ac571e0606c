//! Samplers.

use crate::context::ClContext;
use crate::ffi::*;
use coprthr_abi::call::sampler;

pub struct ClSampler {
    pub context: Shared<ClContext>,
    /// As kernels see it.
    pub bits: usize,
    settings: Settings,
    properties: Vec<cl_sampler_properties>,
}

struct Settings {
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl Kind for ClSampler {
    const NAME: &str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

pub extern "C" fn clCreateSampler(
    context: Handle<ClContext>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    code: Out<cl_int>,
) -> Handle<ClSampler> {
    created(code, || create(context.get()?, Settings { normalized, addressing, filter }, &[]))
}

pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<ClContext>,
    properties: In<cl_sampler_properties>,
    code: Out<cl_int>,
) -> Handle<ClSampler> {
    created(code, || {
        let (context, properties) = (context.get()?, properties.terminated(2));
        let (mut normalized, mut addressing, mut filter) = (None, None, None);
        for &[name, setting] in properties.as_chunks().0 {
            let slot = match cl_uint::try_from(name) {
                Ok(CL_SAMPLER_NORMALIZED_COORDS) => &mut normalized,
                Ok(CL_SAMPLER_ADDRESSING_MODE) => &mut addressing,
                Ok(CL_SAMPLER_FILTER_MODE) => &mut filter,
                _ => return Err(error!(CL_INVALID_VALUE, "property {name:#x} is unknown")),
            };
            let earlier = slot.replace(setting.try_into().unwrap_or(cl_uint::MAX));
            ensure!(earlier.is_none(), CL_INVALID_VALUE, "property {name:#x} is repeated");
        }
        let settings = Settings {
            normalized: normalized.unwrap_or(CL_TRUE),
            addressing: addressing.unwrap_or(CL_ADDRESS_CLAMP),
            filter: filter.unwrap_or(CL_FILTER_NEAREST),
        };
        create(context, settings, properties)
    })
}

fn create(
    context: &Object<ClContext>,
    settings: Settings,
    properties: &[cl_sampler_properties],
) -> ClResult<Handle<ClSampler>> {
    ensure!(
        context.infos().any(|info| info.images.is_some()),
        CL_INVALID_OPERATION,
        "no device of the context has images"
    );
    let coordinates = match settings.normalized {
        CL_FALSE => 0,
        CL_TRUE => sampler::NORMALIZED_COORDS,
        other => return Err(error!(CL_INVALID_VALUE, "{other} is not a cl_bool")),
    };
    let addressing = match settings.addressing {
        CL_ADDRESS_NONE => sampler::ADDRESS_NONE,
        CL_ADDRESS_CLAMP_TO_EDGE => sampler::ADDRESS_CLAMP_TO_EDGE,
        CL_ADDRESS_CLAMP => sampler::ADDRESS_CLAMP,
        CL_ADDRESS_REPEAT => sampler::ADDRESS_REPEAT,
        CL_ADDRESS_MIRRORED_REPEAT => sampler::ADDRESS_MIRRORED_REPEAT,
        other => return Err(error!(CL_INVALID_VALUE, "{other:#x} is not an addressing mode")),
    };
    let filter = match settings.filter {
        CL_FILTER_NEAREST => sampler::FILTER_NEAREST,
        CL_FILTER_LINEAR => sampler::FILTER_LINEAR,
        other => return Err(error!(CL_INVALID_VALUE, "{other:#x} is not a filter mode")),
    };
    let bits = coordinates | addressing | filter;
    Ok(Object::create(ClSampler {
        context: context.share(),
        bits,
        settings,
        properties: properties.into(),
    }))
}

pub extern "C" fn clGetSamplerInfo(
    sampler: Handle<ClSampler>,
    name: cl_sampler_info,
    room: usize,
    place: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer((room, place, size), || {
        let sampler = sampler.get()?;
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => value::<cl_uint>(sampler.reference_count()),
            CL_SAMPLER_CONTEXT => value(sampler.context.handle()),
            CL_SAMPLER_NORMALIZED_COORDS => value::<cl_bool>(sampler.settings.normalized),
            CL_SAMPLER_ADDRESSING_MODE => value::<cl_addressing_mode>(sampler.settings.addressing),
            CL_SAMPLER_FILTER_MODE => value::<cl_filter_mode>(sampler.settings.filter),
            CL_SAMPLER_PROPERTIES => list(&sampler.properties),
            _ => return Err(unknown_query(name)),
        })
    })
}
