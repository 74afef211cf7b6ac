package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"slices"
)

// writeSmall writes a PNG to a file, with fewer colours.
func writeSmall(file string, picture []byte) error {
	full, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return err
	}
	var small bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	err = encoder.Encode(&small, paletted(full))
	if err != nil {
		return err
	}
	return os.WriteFile(file, small.Bytes(), 0o644)
}

// paletted keeps the commonest colours that differ enough, which more than halves the file.
func paletted(full image.Image) image.Image {
	counts, bounds := map[color.Color]int{}, full.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			counts[full.At(x, y)]++
		}
	}
	var palette color.Palette
	taken := map[[3]uint32]bool{}
	for i, c := range slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return counts[b] - counts[a] }) {
		r, g, b, _ := c.RGBA()
		if like := [3]uint32{r >> 12, g >> 12, b >> 12}; len(palette) < 256 && (i < 32 || !taken[like]) {
			palette, taken[like] = append(palette, c), true
		}
	}
	small := image.NewPaletted(bounds, palette)
	draw.Draw(small, bounds, full, bounds.Min, draw.Src)
	return small
}
