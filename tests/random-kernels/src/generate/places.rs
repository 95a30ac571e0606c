//! Inputs, outputs, the private array and the structs. A work-item writes only its own.

use super::{Block, FREE_OUTPUTS, Generator, Scope, values, volume};
use crate::syntax::{Operator::*, *};
use crate::types::{FLOAT, INT, Scalar, Type, UINT};

pub const OWN_LENGTH: usize = 8;

pub fn elements_of_own(own: &Place) -> Vec<Expr> {
    (0..OWN_LENGTH).map(|at| own.element(at).load()).collect()
}

/// The input as an array of this type, or of the nearest that it can be.
pub fn inputs(ty: Type) -> Place {
    let ty = if ty.scalar.is_real() { ty.of(Scalar::Float) } else { ty };
    let ty = if ty.bytes() > LARGEST_ELEMENT { ty.scalar.times(2) } else { ty };
    let (space, name) =
        if ty.scalar.is_real() { (Space::Reals, "reals") } else { (Space::In, "in") };
    let is_plain = ty == UINT || ty == FLOAT;
    let name = if is_plain { name.into() } else { format!("((global const {ty} *){name})") };
    Place::new(ty, space, name, Base::Offset(0))
}

impl Generator {
    pub fn input(&mut self, scope: &Scope, ty: Type, depth: u32) -> Expr {
        let element = inputs(ty).at(self.input_index(scope, depth));
        self.convert(element.load(), ty)
    }

    pub fn output(&self, number: usize) -> Place {
        let index = match self.outputs_as_records {
            true => {
                self.item.by(SignedMul, self.kernel.outputs as i128).by(SignedAdd, number as i128)
            }
            false => volume(INT, Query::GlobalSize)
                .by(SignedMul, number as i128)
                .apply(SignedAdd, self.item.clone()),
        };
        Place::new(UINT, Space::Out, "out", Base::Offset(0)).at(index)
    }

    pub fn free_output(&mut self) -> Place {
        let number = self.rng.usize(..FREE_OUTPUTS);
        self.output(number)
    }

    /// The private array.
    pub fn own(&mut self) -> Place {
        if self.own.is_none() {
            let ty = self.some_type().scalar.times(1);
            let offset =
                self.allocate(format!("{ty} own[{OWN_LENGTH}] = {{0}}"), ty.bytes() * OWN_LENGTH);
            self.own = Some(Place::new(ty, Space::Private, "own", Base::Offset(offset)));
        }
        self.own.clone().unwrap()
    }

    pub fn own_element(&mut self, scope: &Scope) -> Place {
        self.own().at(self.value(scope, UINT, 0).by(Rem, OWN_LENGTH as i128))
    }

    /// One of the work-item's records in global memory. The last gets its private one in the end.
    pub fn record(&self, number: usize) -> Place {
        let index = self.item.by(SignedMul, RECORDS_PER_ITEM as i128).by(SignedAdd, number as i128);
        let records = Place::new(UINT, Space::Records, "records", Base::Offset(0));
        records.then(UINT, Step::Index(index, self.kernel.record.bytes))
    }

    /// The private record.
    fn mine(&mut self) -> Place {
        if self.mine.is_none() {
            let offset = self.allocate("Record mine".into(), self.kernel.record.bytes);
            let mine = Place::new(UINT, Space::Private, "mine", Base::Offset(offset));
            self.prologue.push(Statement::Copy(mine.clone(), self.record(1)));
            self.mine = Some(mine);
        }
        self.mine.clone().unwrap()
    }

    /// A member of the private or a global record, with its length if it is an array.
    pub fn whole_member(&mut self, number: usize) -> (Place, Option<usize>) {
        let record = if self.rng.bool() { self.mine() } else { self.record(0) };
        let Member { ty, length, offset } = self.kernel.record.members[number];
        (record.then(ty, Step::Member(format!("m{number}"), offset)), length)
    }

    pub fn member(&mut self, scope: &Scope) -> Place {
        let number = self.rng.usize(..self.kernel.record.members.len());
        match self.whole_member(number) {
            (array, Some(length)) => array.at(self.value(scope, UINT, 0).by(Rem, length as i128)),
            (member, None) => member,
        }
    }

    pub fn struct_access(&mut self, scope: &Scope) -> Block {
        vec![match self.rng.u32(..8) {
            0 => Statement::Copy(self.mine(), self.record(0)),
            1 => Statement::Copy(self.record(0), self.mine()),
            _ => {
                let member = self.member(scope);
                let value = self.value(scope, member.ty, 1);
                self.mix_into(&member, value)
            }
        }]
    }

    pub fn store(&mut self, scope: &Scope) -> Block {
        if self.rng.bool() {
            let element = self.own_element(scope);
            return vec![element.set(self.value(scope, element.ty, 1))];
        }
        let ty = self.some_type().scalar.times(1);
        vec![self.free_output().set(values::digest([self.value(scope, ty, 2)]))]
    }
}
