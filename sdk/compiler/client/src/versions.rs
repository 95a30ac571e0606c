//! The code of separate kernels. Each is cached on its own, by what it holds, so a kernel that a
//! change to its program leaves alone is not generated again.

use crate::{ask_compiler, cache_slots};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, Request, Response};
use coprthr_abi::version::{Assumptions, KernelSource, Version};
use coprthr_support::clmesg;
use std::time::SystemTime;

/// The general version of each, or the compiler's log.
pub fn generate(sources: &[&KernelSource]) -> Result<Vec<Version>, String> {
    let alone = |&source: &&KernelSource| request(source, Action::Generate(vec![source.clone()]));
    let requests = Vec::from_iter(sources.iter().map(alone));
    let slots = cache_slots(&requests);
    let cached =
        |slot: &Option<crate::cache::Slot>| versions_in(slot.as_ref()?.load()?).ok()?.pop();
    let mut versions = Vec::from_iter(slots.iter().map(cached));
    let missing = Vec::from_iter((0..sources.len()).filter(|&at| versions[at].is_none()));
    if let Some(&first) = missing.first() {
        let action = Action::Generate(missing.iter().map(|&at| sources[at].clone()).collect());
        let response = ask_compiler(&request(sources[first], action), None);
        let log = response.log.clone();
        let made = versions_in(response)?;
        // The build has ended, so its log is past changing.
        if !log.is_empty() {
            clmesg!(Warning, "{}", log.trim_end());
        }
        for (at, version) in missing.into_iter().zip(made) {
            if let Some(slot) = &slots[at] {
                let binary = Some(ProgramBinary::Versions(vec![version.clone()]));
                let response = Response { binary, log: String::new(), included: vec![] };
                slot.store(&requests[at], &response, SystemTime::now());
            }
            versions[at] = Some(version);
        }
    }
    versions
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(|| "the compiler left out a kernel".into())
}

/// What [`specialise`] has given before, if the cache still has it.
pub fn cached(source: &KernelSource, assumed: &Assumptions) -> Option<Vec<Version>> {
    versions_in(cache_slots(&[specialisation(source, assumed)]).pop()??.load()?).ok()
}

/// Versions for launches of which `assumed` holds, or the compiler's log.
pub fn specialise(source: &KernelSource, assumed: &Assumptions) -> Result<Vec<Version>, String> {
    let request = [specialisation(source, assumed)];
    let response = ask_compiler(&request[0], None);
    cache_slots(&request)
        .iter()
        .flatten()
        .for_each(|slot| slot.store(&request[0], &response, SystemTime::now()));
    versions_in(response)
}

fn specialisation(source: &KernelSource, assumed: &Assumptions) -> Request {
    request(source, Action::Specialise(source.clone().into(), assumed.clone()))
}

fn request(source: &KernelSource, action: Action) -> Request {
    Request {
        action,
        options: Default::default(),
        tuning: source.tuning,
        targets: vec![source.target],
    }
}

fn versions_in(response: Response) -> Result<Vec<Version>, String> {
    match response.binary {
        Some(ProgramBinary::Versions(versions)) => Ok(versions),
        _ => Err(response.log),
    }
}
