def write_pairs_file(path, pairs, targets):
    rows = (
        f"p{number},{' '.join(map(str, x))},{' '.join(map(str, y))},{target}\n"
        for number, ((x, y), target) in enumerate(zip(pairs, targets, strict=True))
    )
    path.write_text("SampleID,A,B,Target\n" + "".join(rows))
    return path
