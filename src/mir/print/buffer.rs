//! The text being printed. Most pieces are a few bytes long, and are stored as one word rather than copied.

/// Only whole characters are ever appended.
#[derive(Default)]
pub(super) struct Buffer(Vec<u8>);

impl Buffer {
    pub fn with_capacity(bytes: usize) -> Buffer {
        Buffer(Vec::with_capacity(bytes))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).expect("only whole characters are appended")
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// A piece whose length is known needs no call.
    #[inline(always)]
    pub fn push_ascii<const LENGTH: usize>(&mut self, text: &[u8; LENGTH]) {
        self.0.extend_from_slice(text);
    }

    pub fn move_to(&mut self, out: &mut String) {
        out.push_str(self.as_str());
        self.0.clear();
    }

    /// Appends all eight digits.
    pub fn push_hexadecimal(&mut self, number: u32) {
        let digit = |position: usize| b"0123456789abcdef"[(number >> (28 - 4 * position) & 15) as usize];
        self.0.extend_from_slice(&std::array::from_fn::<u8, 8, _>(digit));
    }

    /// Appends a number in decimal.
    #[inline(always)]
    pub fn push_number(&mut self, mut number: u32) {
        if number >= 100_000_000 {
            return self.push_str(itoa::Buffer::new().format(number));
        }
        let (mut digits, mut end) = (0u64, self.len());
        loop {
            (digits, number, end) = (digits << 8 | u64::from(b'0') | u64::from(number % 10), number / 10, end + 1);
            if number == 0 {
                self.0.extend_from_slice(&digits.to_le_bytes());
                return self.0.truncate(end);
            }
        }
    }
}

impl std::fmt::Write for Buffer {
    #[inline(always)]
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
