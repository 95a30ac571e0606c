//! Structs, tuples and arrays. Each is a C struct that is laid out as Rust has laid it out.

use super::types::DeviceType;
use super::{Tracer, Value};
use std::any::TypeId;
use std::mem::offset_of;

/// The declarations that a kernel needs.
#[derive(Default)]
pub struct Types {
    known: Vec<TypeId>,
    pub(super) declarations: String,
    pub(super) uses_double: bool,
}

/// A field's offset and size, and its declaration.
pub struct Member(usize, usize, String);

impl Types {
    /// The function is only there to name the field's type.
    pub fn member<T, F: DeviceType>(
        &mut self,
        name: &str,
        offset: usize,
        _: fn(&T) -> &F,
    ) -> Member {
        Member(offset, size_of::<F>(), format!("{} {}", F::declare(self), member_name(name)))
    }

    /// Returns its name.
    pub fn structure<T: DeviceType>(&mut self, mut members: Vec<Member>) -> String {
        const { assert!(size_of::<T>() > 0, "a device has no empty types") };
        if let Some(number) = self.known.iter().position(|&known| known == TypeId::of::<T>()) {
            return format!("type{number}");
        }
        let (name, align, mut end) = (format!("type{}", self.known.len()), align_of::<T>(), 0);
        self.known.push(TypeId::of::<T>());
        self.declarations +=
            &format!("typedef struct __attribute__((packed, aligned({align}))) {{");
        members.sort_by_key(|member| member.0);
        for Member(offset, bytes, declaration) in members {
            if offset > end {
                self.declarations += &format!(" uchar gap{end}[{}];", offset - end);
            }
            self.declarations += &format!(" {declaration};");
            end = offset + bytes;
        }
        if end.next_multiple_of(align) < size_of::<T>() {
            self.declarations += &format!(" uchar gap{end}[{}];", size_of::<T>() - end);
        }
        self.declarations += &format!(" }} {name};\n");
        name
    }
}

/// Rust's names may be C's keywords, and may have any letters.
fn member_name(name: &str) -> String {
    let spelled = |letter: char| match letter.is_ascii_alphanumeric() {
        true => letter.to_string(),
        false => format!("_{:x}_", u32::from(letter)),
    };
    format!("f_{}", String::from_iter(name.trim_start_matches("r#").chars().map(spelled)))
}

// SAFETY: the one member is the whole array.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    fn declare(types: &mut Types) -> String {
        let elements = Member(0, size_of::<Self>(), format!("{} at[{N}]", T::declare(types)));
        types.structure::<Self>(vec![elements])
    }
}

macro_rules! tuples {
    ($(($($index:tt $part:ident),*))*) => {$(
        // SAFETY: every field is declared at its own offset.
        unsafe impl<$($part: DeviceType),*> DeviceType for ($($part,)*) {
            fn declare(types: &mut Types) -> String {
                let members = vec![$(
                    types.member(stringify!($index), offset_of!(Self, $index), |it: &Self| &it.$index)
                ),*];
                types.structure::<Self>(members)
            }
        }
    )*};
}

tuples!((0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D) (0 A, 1 B, 2 C, 3 D, 4 E) (0 A, 1 B, 2 C, 3 D, 4 E, 5 F));

impl Tracer<'_> {
    /// A place. The function is only there to name the field's type.
    pub fn field<T, F>(&self, whole: Value<T>, name: &str, _: fn(&T) -> &F) -> Value<F> {
        self.place(format_args!("{whole}.{}", member_name(name)))
    }

    pub fn array<T: DeviceType, const N: usize>(&self, elements: [Value<T>; N]) -> Value<[T; N]> {
        self.define(format_args!(
            "{{{{{}}}}}",
            elements.map(|element| element.to_string()).join(", ")
        ))
    }

    pub fn repeat<T: DeviceType, const N: usize>(&self, element: Value<T>) -> Value<[T; N]> {
        let array = self.declare();
        self.line(format_args!("for (uint at = 0; at < {N}; at++) {array}.at[at] = {element};"));
        array
    }
}
