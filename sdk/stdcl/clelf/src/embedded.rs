//! Finds the bundles in the running program and in every library that it has loaded.

/// Calls `visit` with each run of bundles, the executable's first. It must not load libraries.
pub fn for_each(mut visit: impl FnMut(&[u8])) {
    system::for_each(&mut visit);
}

#[cfg(unix)]
mod system {
    use crate::{NOTE_OWNER, NOTE_TYPE};
    use std::ffi::{c_int, c_void};
    use std::ops::Range;
    use std::slice;

    const PT_LOAD: u32 = 1;
    const PT_NOTE: u32 = 4;

    pub fn for_each(mut visit: &mut dyn FnMut(&[u8])) {
        // SAFETY: `visit_module` is given the pointer type that it expects, for this call only.
        unsafe { libc::dl_iterate_phdr(Some(visit_module), (&raw mut visit).cast()) };
    }

    unsafe extern "C" fn visit_module(
        module: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the dynamic linker describes a module that stays mapped during this call.
        let (module, visit) = unsafe { (&*module, &mut *visit.cast::<&mut dyn FnMut(&[u8])>()) };
        if module.dlpi_phdr.is_null() {
            return 0;
        }
        // SAFETY: as above.
        let headers = unsafe { slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
        let segments = |kind: u32| {
            headers.iter().filter(move |header| header.p_type == kind).map(|header| {
                let start = (module.dlpi_addr as usize).wrapping_add(header.p_vaddr as usize);
                (start..start.saturating_add(header.p_memsz as usize), header.p_align as usize)
            })
        };
        let mapped = |range: Range<usize>| {
            let loaded = segments(PT_LOAD)
                .any(|(load, _)| load.start <= range.start && range.end <= load.end);
            // SAFETY: the range lies within a loaded segment.
            loaded.then(|| unsafe { slice::from_raw_parts(range.start as *const u8, range.len()) })
        };
        for (range, align) in segments(PT_NOTE) {
            let mut notes = mapped(range).unwrap_or_default();
            while let Some((bundle, rest)) = next_note(notes, if align == 8 { 8 } else { 4 }) {
                if let Some(bundle) = bundle {
                    // A note that points nowhere reads as an empty, and so damaged, bundle.
                    visit(mapped(bundle).unwrap_or_default());
                }
                notes = rest;
            }
        }
        0
    }

    /// The addresses of the first note's bundle, if it is one of ours, and the notes after it.
    fn next_note(notes: &[u8], align: usize) -> Option<(Option<Range<usize>>, &[u8])> {
        let word = |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?));
        let padded_end = |start: usize, size: u32| {
            start.checked_add(size as usize)?.checked_next_multiple_of(align)
        };
        let descriptor = padded_end(12, word(0)?)?;
        let rest = notes.get(padded_end(descriptor, word(4)?)?..)?;
        if word(8)? != NOTE_TYPE || !notes[12..].starts_with(NOTE_OWNER) {
            return Some((None, rest));
        }
        let distance = word(descriptor)?.cast_signed() as isize;
        let start = (notes.as_ptr() as usize + descriptor).wrapping_add_signed(distance);
        Some((Some(start..start.saturating_add(word(descriptor + 4)? as usize)), rest))
    }
}

#[cfg(windows)]
mod system {
    use object::LittleEndian;
    use object::pe::{ImageDosHeader, ImageNtHeaders64};
    use object::read::pe::ImageNtHeaders as _;
    use std::{ptr, slice};
    use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleHandleExW,
    };
    use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    const MAX_MODULES: usize = 4096;
    const HEADER_PAGE: usize = 4096;

    pub fn for_each(visit: &mut dyn FnMut(&[u8])) {
        let mut modules: Vec<HMODULE> = vec![ptr::null_mut(); MAX_MODULES];
        let (room, mut used) = (size_of_val(&modules[..]) as u32, 0);
        // SAFETY: the list has the room that is stated.
        unsafe {
            K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut used)
        };
        for &listed in modules.iter().take(used as usize / size_of::<HMODULE>()) {
            let mut module = ptr::null_mut();
            // SAFETY: a module's handle is its address, and the reference taken here keeps its
            // headers and sections mapped until it is given back.
            unsafe {
                if GetModuleHandleExW(
                    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                    listed.cast(),
                    &mut module,
                ) == 0
                {
                    continue;
                }
                let base = module.cast::<u8>();
                if let Some((offset, size)) = find_section(slice::from_raw_parts(base, HEADER_PAGE))
                {
                    visit(slice::from_raw_parts(base.add(offset as usize), size as usize));
                }
                FreeLibrary(module);
            }
        }
    }

    fn find_section(headers: &[u8]) -> Option<(u32, u32)> {
        let mut offset = ImageDosHeader::parse(headers).ok()?.nt_headers_offset().into();
        let (nt_headers, _) = ImageNtHeaders64::parse(headers, &mut offset).ok()?;
        let sections = nt_headers.sections(headers, offset).ok()?;
        let section =
            sections.iter().find(|section| section.raw_name() == crate::SECTION.as_bytes())?;
        Some((section.virtual_address.get(LittleEndian), section.virtual_size.get(LittleEndian)))
    }
}
